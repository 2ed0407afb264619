use std::path::PathBuf;

use baton_core::failure::Hinted;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("could not open the ledger at {}", path.display())]
    Open { path: PathBuf, source: rusqlite::Error },
    #[error(
        "the ledger at {} has format {found}, and this Baton reads up to format {}",
        path.display(),
        crate::FORMAT_VERSION
    )]
    Newer { path: PathBuf, found: u32 },
    #[error("the ledger could not be read or written")]
    Sqlite(#[from] rusqlite::Error),
    #[error("a summary in the ledger is malformed")]
    Summary(#[from] serde_json::Error),
}

impl Hinted for Error {
    fn hint(&self) -> Option<String> {
        Some(match self {
            Self::Newer { .. } => "upgrade Baton; the ledger was left untouched".into(),
            Self::Summary(_) => "`lk doctor` rebuilds the summaries".into(),
            _ => "`memprove doctor` checks the ledger and its folder".into(),
        })
    }
}
