//! What can go wrong in a store, and what to do about it.

use std::error::Error as _;
use std::path::PathBuf;

use baton_core::failure::{FailureKind, Hinted};
use baton_core::text;
use tokio_postgres::error::SqlState;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("could not open the ledger at {}", path.display())]
    Open { path: PathBuf, source: rusqlite::Error },
    #[error(
        "the ledger at {} has format {found}, and this Baton reads up to format {known}",
        path.display()
    )]
    Newer { path: PathBuf, found: u32, known: u32 },
    #[error("the ledger could not be read or written")]
    Sqlite(#[from] rusqlite::Error),
    #[error("a summary in the ledger is malformed")]
    Summary(#[from] serde_json::Error),
    #[error("{problem}")]
    Url { problem: String, fix: String },
    #[error("could not use the {parameter} {}: {reason}", file.display())]
    TlsFile { parameter: &'static str, file: PathBuf, reason: String },
    #[error("could not prepare a connection")]
    Runtime(#[source] std::io::Error),
    #[error("the team's ledger at {server} is unreachable: {reason}")]
    Unreachable { server: String, reason: String, wrote: bool },
    #[error("the team's ledger at {server} can't be used: {reason}")]
    Refused { server: String, reason: String, code: Option<SqlState> },
    #[error(
        "the team's ledger at {server} has format {found}, and this Baton reads up to format {known}"
    )]
    NewerServer { server: String, found: u32, known: u32 },
    #[error("the team's ledger has a column of the wrong type")]
    Column(#[from] tokio_postgres::Error),
}

impl Hinted for Error {
    fn hint(&self) -> Option<String> {
        Some(match self {
            Self::Url { fix, .. } => fix.clone(),
            Self::TlsFile { parameter, .. } => format!("give `{parameter}` the path of a plain PEM file"),
            Self::Unreachable { wrote: false, .. } => {
                "nothing was recorded, here or there; try again once `memprove doctor` reaches it".into()
            }
            Self::Unreachable { wrote: true, .. } => {
                "it may have recorded this write; once it is back, read `memprove pack` before you repeat it".into()
            }
            Self::Refused { code: Some(SqlState::INSUFFICIENT_PRIVILEGE), .. } => {
                "connect as the role that owns the database, or its schema `baton`".into()
            }
            Self::Refused { code: Some(SqlState::INVALID_CATALOG_NAME), .. } => {
                "create it with `createdb`; Baton creates only its tables".into()
            }
            Self::Refused { code: Some(SqlState::READ_ONLY_SQL_TRANSACTION), .. } => {
                "name the primary among its hosts, with target_session_attrs=read-write".into()
            }
            Self::Refused { reason, .. } if reason.contains("password missing") => {
                "put it in the URL, or in a ~/.pgpass that only you can read; PGPASSWORD is not used".into()
            }
            Self::Refused { .. } => {
                "check the user, password, `sslmode` and `sslrootcert` in MEMPROVE_LEDGER_URL, or else in `ledger.url`".into()
            }
            Self::Newer { .. } | Self::NewerServer { .. } => "upgrade Baton; the ledger was left untouched".into(),
            Self::Summary(_) => "`lk doctor` rebuilds the summaries".into(),
            _ => "`memprove doctor` checks the ledger and its folder".into(),
        })
    }

    fn kind(&self) -> FailureKind {
        match self {
            Self::Unreachable { .. } => FailureKind::Unreachable,
            _ => FailureKind::Storage,
        }
    }
}

/// Returns the server's message, or else the cause of the driver's error.
pub fn postgres_reason(error: &tokio_postgres::Error) -> String {
    let reason = match (error.as_db_error(), error.source()) {
        (Some(said), _) => said.message().to_owned(),
        (None, Some(source)) => source.to_string(),
        (None, None) => error.to_string(),
    };
    text::gist(&reason, 500)
}
