//! Connecting to the first of a URL's servers that answers and is of the wanted kind.

use std::error::Error as _;
use std::io;
use std::time::Duration;

use baton_core::text;
use tokio::task::JoinHandle;
use tokio::time::timeout;
use tokio_postgres::config::SslMode;
use tokio_postgres::error::SqlState;
use tokio_postgres::{Client, Config};
use tokio_postgres_rustls::MakeRustlsConnect;

use super::endpoint::Endpoint;
use super::url::{Target, Url};
use super::verifier::Verify;
use crate::error::postgres_reason;

pub struct Connection {
    pub client: Client,
    driver: JoinHandle<Result<(), tokio_postgres::Error>>,
}

pub enum QueryError {
    TimedOut(Duration),
    Driver(tokio_postgres::Error),
    /// The server is not what `target_session_attrs` asks for, as during a failover.
    WrongKind(&'static str),
    /// Each server that was tried, with its failure.
    Several(Vec<(String, QueryError)>),
}

impl Connection {
    pub async fn open(url: &Url, tls: &MakeRustlsConnect) -> Result<Self, QueryError> {
        let mut endpoints: Vec<_> = url.endpoints.iter().collect();
        if url.is_load_balanced() {
            fastrand::shuffle(&mut endpoints);
        }
        let (mut failures, mut second_best) = (Vec::new(), None);
        for endpoint in endpoints {
            let attempt = async {
                let connection = Self::to(endpoint, url, tls).await?;
                Ok((connection.mismatch(url.target).await?, connection))
            };
            let failure = match within(url.connect_timeout(), attempt).await {
                Ok((None, connection)) => return Ok(connection),
                Ok((Some(_), connection)) if url.target == Target::PreferStandby => {
                    second_best.get_or_insert(connection);
                    continue;
                }
                Ok((Some(mismatch), _)) => QueryError::WrongKind(mismatch),
                Err(failure) => failure,
            };
            failures.push((endpoint.to_string(), failure));
        }
        second_best.ok_or_else(|| match failures.len() {
            1 => failures.remove(0).1,
            _ => QueryError::Several(failures),
        })
    }

    /// Where TLS is only preferred, and it or the server's rules for it fail, tries without.
    async fn to(
        endpoint: &Endpoint,
        url: &Url,
        tls: &MakeRustlsConnect,
    ) -> Result<Self, tokio_postgres::Error> {
        let mut config = url.config_for(endpoint);
        let error = match Self::with(&config, tls).await {
            Err(error) if config.get_ssl_mode() == SslMode::Prefer => error,
            result => return result,
        };
        let is_rule = |error: &tokio_postgres::Error| {
            error.code() == Some(&SqlState::INVALID_AUTHORIZATION_SPECIFICATION)
        };
        // A certificate that fails its check is never a reason to go on without one.
        let is_handshake = url.tls.verify == Verify::Nothing && tls_error(&error).is_some();
        if !is_rule(&error) && !is_handshake {
            return Err(error);
        }
        let plain = Self::with(config.ssl_mode(SslMode::Disable), tls).await;
        plain.map_err(|second| if is_rule(&second) { error } else { second })
    }

    async fn with(config: &Config, tls: &MakeRustlsConnect) -> Result<Self, tokio_postgres::Error> {
        let (client, driver) = config.connect(tls.clone()).await?;
        Ok(Self { client, driver: tokio::spawn(driver) })
    }

    /// What the server is, if that is not `target`.
    async fn mismatch(
        &self,
        target: Target,
    ) -> Result<Option<&'static str>, tokio_postgres::Error> {
        const IS_STANDBY: &str = "SELECT pg_catalog.pg_is_in_recovery()";
        const IS_READ_ONLY: &str = "SELECT current_setting('transaction_read_only')::boolean";
        let (question, wanted, otherwise) = match target {
            Target::Any => return Ok(None),
            Target::ReadWrite => (IS_READ_ONLY, false, "read-only"),
            Target::ReadOnly => (IS_READ_ONLY, true, "not read-only"),
            Target::Primary => (IS_STANDBY, false, "a standby"),
            Target::Standby | Target::PreferStandby => (IS_STANDBY, true, "no standby"),
        };
        let answer: bool = self.client.query_typed_one(question, &[]).await?.try_get(0)?;
        Ok((answer != wanted).then_some(otherwise))
    }
}

impl Drop for Connection {
    fn drop(&mut self) {
        self.driver.abort();
    }
}

pub async fn within<T>(
    limit: Duration,
    work: impl Future<Output = Result<T, tokio_postgres::Error>>,
) -> Result<T, QueryError> {
    timeout(limit, work).await.map_err(|_| QueryError::TimedOut(limit))?.map_err(QueryError::Driver)
}

fn io_error(error: &tokio_postgres::Error) -> Option<&io::Error> {
    error.source()?.downcast_ref()
}

fn tls_error(error: &tokio_postgres::Error) -> Option<&rustls::Error> {
    io_error(error)?.get_ref()?.downcast_ref()
}

impl QueryError {
    pub fn is_transient(&self) -> bool {
        let error = match self {
            Self::TimedOut(_) | Self::WrongKind(_) => return true,
            Self::Several(all) => return all.iter().any(|(_, failure)| failure.is_transient()),
            Self::Driver(error) => error,
        };
        if let Some(code) = error.code() {
            // A broken connection, a lost race, a server that is full, and one that stops or starts.
            return ["08", "40", "53", "57"].iter().any(|class| code.code().starts_with(class))
                && *code != SqlState::PROTOCOL_VIOLATION;
        }
        // A bad certificate and a reply in another protocol come as errors of I/O too.
        let is_invalid = |io: &io::Error| {
            matches!(io.kind(), io::ErrorKind::InvalidData | io::ErrorKind::InvalidInput)
        };
        error.is_closed() || io_error(error).is_some_and(|io| !is_invalid(io))
    }

    pub fn has_timed_out(&self) -> bool {
        match self {
            Self::Several(all) => all.iter().any(|(_, failure)| failure.has_timed_out()),
            other => matches!(other, Self::TimedOut(_)),
        }
    }

    pub fn code(&self) -> Option<&SqlState> {
        match self {
            Self::Driver(error) => error.code(),
            Self::Several(all) => all.iter().find_map(|(_, failure)| failure.code()),
            Self::TimedOut(_) | Self::WrongKind(_) => None,
        }
    }

    pub fn reason(&self) -> String {
        match self {
            Self::TimedOut(limit) => format!("no answer within {}", text::duration(*limit)),
            Self::Driver(error) => match tls_error(error) {
                Some(rustls::Error::General(words)) => words.clone(),
                _ => postgres_reason(error),
            },
            Self::WrongKind(kind) => format!("it is {kind}, against its target_session_attrs"),
            Self::Several(all) => {
                let each = all.iter().map(|(server, it)| format!("{server}: {}", it.reason()));
                each.collect::<Vec<_>>().join("; ")
            }
        }
    }
}
