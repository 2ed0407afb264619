//! One connection: every wait has a limit, and a statement whose answer was lost is sent again.
//!
//! Each statement is a transaction of its own and can be repeated. So no client, however slow or
//! dead, holds a lock, and a pooler may stand in between.

use std::time::{Duration, Instant};

use tokio::runtime::{Builder, Runtime};
use tokio_postgres::types::{ToSql, Type};
use tokio_postgres::{Client, Row};
use tokio_postgres_rustls::MakeRustlsConnect;

use super::Url;
use super::connection::{Connection, QueryError, within};
use crate::Error;

/// How long the server may take over a statement.
const STATEMENT_TIMEOUT: Duration = Duration::from_secs(10);

/// How long a write whose answer was lost waits for the server, to learn what became of it.
const WRITE_RETRY_TIMEOUT: Duration = Duration::from_secs(10);

/// A large write gets one more second for each this many bytes.
const SLOWEST_BYTES_A_SECOND: usize = 100_000;

pub type Params<'a> = &'a [(&'a (dyn ToSql + Sync), Type)];

pub struct RetryingClient {
    url: Url,
    tls: MakeRustlsConnect,
    /// The runtime is `None` only while this value is dropped.
    runtime: Option<Runtime>,
    connection: Option<Connection>,
    /// A write was sent, so a failure from here on does not mean that nothing was recorded.
    wrote: bool,
}

impl RetryingClient {
    pub fn open(url: &Url) -> Result<Self, Error> {
        let tls = url.tls.connector()?;
        let runtime = Builder::new_current_thread().enable_all().build().map_err(Error::Runtime)?;
        let runtime = Some(runtime);
        let mut client = Self { url: url.clone(), tls, runtime, connection: None, wrote: false };
        client
            .attempt(STATEMENT_TIMEOUT, &async |_| Ok(()))
            .map_err(|failure| client.error(failure))?;
        Ok(client)
    }

    pub fn url(&self) -> &Url {
        &self.url
    }

    pub fn query(&mut self, sql: &str, params: Params<'_>) -> Result<Vec<Row>, Error> {
        let send = async |client: &Client| client.query_typed(sql, params).await;
        self.retry(STATEMENT_TIMEOUT, Duration::ZERO, &send)
    }

    pub fn query_one(&mut self, sql: &str, params: Params<'_>) -> Result<Row, Error> {
        let send = async |client: &Client| client.query_typed_one(sql, params).await;
        self.retry(STATEMENT_TIMEOUT, Duration::ZERO, &send)
    }

    /// Runs several statements as one transaction.
    pub fn script(&mut self, sql: &str) -> Result<(), Error> {
        let send = async |client: &Client| client.batch_execute(sql).await;
        self.retry(STATEMENT_TIMEOUT, Duration::ZERO, &send)
    }

    /// Runs a statement that writes about `bytes` and returns one row.
    pub fn write(&mut self, sql: &str, params: Params<'_>, bytes: usize) -> Result<Row, Error> {
        self.wrote = true;
        let limit =
            STATEMENT_TIMEOUT + Duration::from_secs((bytes / SLOWEST_BYTES_A_SECOND) as u64);
        let send = async |client: &Client| client.query_typed_one(sql, params).await;
        self.retry(limit, WRITE_RETRY_TIMEOUT, &send)
    }

    /// Retries once after a transient failure, and then for as long as `retry_for`.
    fn retry<T: Send>(
        &mut self,
        limit: Duration,
        retry_for: Duration,
        send: &(impl AsyncFn(&Client) -> Result<T, tokio_postgres::Error> + Sync),
    ) -> Result<T, Error> {
        let mut first_failed: Option<Instant> = None;
        loop {
            let failure = match self.attempt(limit, send) {
                Ok(answer) => return Ok(answer),
                Err(failure) => failure,
            };
            let is_out_of_time = match first_failed {
                Some(first) => first.elapsed() >= retry_for,
                // A reader has waited long enough by then.
                None => failure.has_timed_out() && retry_for.is_zero(),
            };
            if is_out_of_time || !failure.is_transient() {
                return Err(self.error(failure));
            }
            std::thread::sleep(first_failed.get_or_insert_with(Instant::now).elapsed() / 4);
        }
    }

    /// Connects if need be, and keeps the connection only if it answered.
    fn attempt<T: Send>(
        &mut self,
        limit: Duration,
        send: &(impl AsyncFn(&Client) -> Result<T, tokio_postgres::Error> + Sync),
    ) -> Result<T, QueryError> {
        let Self { url, tls, runtime, connection: kept, .. } = self;
        let runtime = runtime.as_ref().expect("the runtime is taken only on drop");
        let mut work = async move || {
            let connection = match kept.take() {
                Some(connection) => connection,
                None => Connection::open(url, tls).await?,
            };
            let answer = within(limit, send(&connection.client)).await?;
            *kept = Some(connection);
            Ok(answer)
        };
        // The caller's thread may drive a runtime of its own, and then can't block on this one.
        std::thread::scope(|scope| scope.spawn(|| runtime.block_on(work())).join())
            .unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    }

    fn error(&self, failure: QueryError) -> Error {
        let server = self.url.to_string();
        let (is_transient, wrote) = (failure.is_transient(), self.wrote);
        let (code, reason) = (failure.code().cloned(), failure.reason());
        match is_transient {
            true => Error::Unreachable { server, reason, wrote },
            false => Error::Refused { server, reason, code },
        }
    }
}

impl Drop for RetryingClient {
    fn drop(&mut self) {
        // A name lookup that hangs must not hold up the caller.
        self.runtime.take().into_iter().for_each(Runtime::shutdown_background);
    }
}
