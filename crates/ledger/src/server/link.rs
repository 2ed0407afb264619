//! One connection: every wait has a limit, and a statement whose answer was lost is sent again.
//!
//! Each statement is a transaction of its own and can be repeated. So no client, however slow or
//! dead, holds a lock, and a pooler may stand in between.

use std::error::Error as _;
use std::io;
use std::time::{Duration, Instant};

use baton_core::text;
use tokio::runtime::{Builder, Runtime};
use tokio::task::JoinHandle;
use tokio::time::timeout;
use tokio_postgres::error::SqlState;
use tokio_postgres::types::{ToSql, Type};
use tokio_postgres::{Client, Row};
use tokio_postgres_rustls::MakeRustlsConnect;

use super::{Url, tls};
use crate::Error;

/// How long the server may take over a statement.
const ANSWER_LIMIT: Duration = Duration::from_secs(10);

/// How long a write whose answer was lost waits for the server, to learn what became of it.
const DOUBT_LIMIT: Duration = Duration::from_secs(10);

/// A large write gets a second more for each of these.
const SLOWEST_BYTES_A_SECOND: usize = 100_000;

pub type Params<'a> = &'a [(&'a (dyn ToSql + Sync), Type)];

pub struct Link {
    url: Url,
    tls: MakeRustlsConnect,
    /// Present until the link is dropped.
    runtime: Option<Runtime>,
    connection: Option<Connection>,
    /// A write was sent, so a failure from here on does not mean that nothing was recorded.
    wrote: bool,
}

struct Connection {
    client: Client,
    driver: JoinHandle<Result<(), tokio_postgres::Error>>,
}

enum Fault {
    Silent(Duration),
    Driver(tokio_postgres::Error),
}

impl Link {
    pub fn open(url: &Url) -> Result<Self, Error> {
        let tls = tls::connector(&url.verify)?;
        let runtime = Builder::new_current_thread().enable_all().build().map_err(Error::Runtime)?;
        let runtime = Some(runtime);
        let mut link = Self { url: url.clone(), tls, runtime, connection: None, wrote: false };
        link.attempt(ANSWER_LIMIT, &async |_| Ok(())).map_err(|fault| link.error(fault))?;
        Ok(link)
    }

    pub fn url(&self) -> &Url {
        &self.url
    }

    pub fn query(&mut self, sql: &str, params: Params<'_>) -> Result<Vec<Row>, Error> {
        let ask = async |client: &Client| client.query_typed(sql, params).await;
        self.persist(ANSWER_LIMIT, Duration::ZERO, &ask)
    }

    pub fn one(&mut self, sql: &str, params: Params<'_>) -> Result<Row, Error> {
        let ask = async |client: &Client| client.query_typed_one(sql, params).await;
        self.persist(ANSWER_LIMIT, Duration::ZERO, &ask)
    }

    /// Several statements as one transaction.
    pub fn script(&mut self, sql: &str) -> Result<(), Error> {
        let ask = async |client: &Client| client.batch_execute(sql).await;
        self.persist(ANSWER_LIMIT, Duration::ZERO, &ask)
    }

    /// As [`Self::one`], for a statement that records about `bytes`.
    pub fn write(&mut self, sql: &str, params: Params<'_>, bytes: usize) -> Result<Row, Error> {
        self.wrote = true;
        let limit = ANSWER_LIMIT + Duration::from_secs((bytes / SLOWEST_BYTES_A_SECOND) as u64);
        let ask = async |client: &Client| client.query_typed_one(sql, params).await;
        self.persist(limit, DOUBT_LIMIT, &ask)
    }

    /// Tries once more after a failure that can pass, and then on for as long as `patience`.
    fn persist<T: Send>(
        &mut self,
        limit: Duration,
        patience: Duration,
        ask: &(impl AsyncFn(&Client) -> Result<T, tokio_postgres::Error> + Sync),
    ) -> Result<T, Error> {
        let mut first_failed: Option<Instant> = None;
        loop {
            let fault = match self.attempt(limit, ask) {
                Ok(answer) => return Ok(answer),
                Err(fault) => fault,
            };
            let spent = match first_failed {
                Some(first) => first.elapsed() >= patience,
                // A reader has waited long enough by then.
                None => matches!(fault, Fault::Silent(_)) && patience.is_zero(),
            };
            if spent || !fault.can_pass() {
                return Err(self.error(fault));
            }
            std::thread::sleep(first_failed.get_or_insert_with(Instant::now).elapsed() / 4);
        }
    }

    /// Connects if need be, and keeps the connection only if it answered.
    fn attempt<T: Send>(
        &mut self,
        limit: Duration,
        ask: &(impl AsyncFn(&Client) -> Result<T, tokio_postgres::Error> + Sync),
    ) -> Result<T, Fault> {
        let Self { url, tls, runtime, connection: kept, .. } = self;
        let runtime = runtime.as_ref().expect("the link is not dropped");
        let mut work = async move || {
            let connection = match kept.take() {
                Some(connection) => connection,
                None => {
                    let connecting = url.config.connect(tls.clone());
                    let (client, driver) = within(url.connect_limit(), connecting).await?;
                    Connection { client, driver: tokio::spawn(driver) }
                }
            };
            let answer = within(limit, ask(&connection.client)).await?;
            *kept = Some(connection);
            Ok(answer)
        };
        // The caller's thread may drive a runtime of its own, and then can't block on this one.
        std::thread::scope(|scope| scope.spawn(|| runtime.block_on(work())).join())
            .unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    }

    fn error(&self, fault: Fault) -> Error {
        let server = self.url.to_string();
        let (can_pass, wrote) = (fault.can_pass(), self.wrote);
        let (code, reason) = match fault {
            Fault::Silent(limit) => (None, format!("no answer within {}", text::duration(limit))),
            Fault::Driver(error) => (error.code().cloned(), reason(&error)),
        };
        match can_pass {
            true => Error::Unreachable { server, reason, wrote },
            false => Error::Refused { server, reason, code },
        }
    }
}

async fn within<T>(
    limit: Duration,
    work: impl Future<Output = Result<T, tokio_postgres::Error>>,
) -> Result<T, Fault> {
    timeout(limit, work).await.map_err(|_| Fault::Silent(limit))?.map_err(Fault::Driver)
}

impl Fault {
    fn can_pass(&self) -> bool {
        let Self::Driver(error) = self else { return true };
        if let Some(code) = error.code() {
            // A broken connection, a lost race, a server that is full, and one that stops or starts.
            return ["08", "40", "53", "57"].iter().any(|class| code.code().starts_with(class))
                && *code != SqlState::PROTOCOL_VIOLATION;
        }
        // A bad certificate and a reply in another protocol come as errors of I/O too.
        let io = error.source().and_then(|source| source.downcast_ref::<io::Error>());
        let is_invalid = |io: &io::Error| {
            matches!(io.kind(), io::ErrorKind::InvalidData | io::ErrorKind::InvalidInput)
        };
        error.is_closed() || io.is_some_and(|io| !is_invalid(io))
    }
}

/// The server's own words, or else what lies under the driver's general ones.
pub fn reason(error: &tokio_postgres::Error) -> String {
    let reason = match (error.as_db_error(), error.source()) {
        (Some(said), _) => said.message().to_owned(),
        (None, Some(source)) => source.to_string(),
        (None, None) => error.to_string(),
    };
    text::gist(&reason, 500)
}

impl Drop for Connection {
    fn drop(&mut self) {
        self.driver.abort();
    }
}

impl Drop for Link {
    fn drop(&mut self) {
        // A name lookup that hangs must not hold up the caller.
        self.runtime.take().into_iter().for_each(Runtime::shutdown_background);
    }
}
