//! The errors from reading and writing config, policy, workflow and trust files.

use std::io;
use std::path::PathBuf;

use baton_core::failure::Hinted;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("could not read {}", file.display())]
    Read { file: PathBuf, source: io::Error },
    #[error("{} is larger than 1 MiB", file.display())]
    TooLarge { file: PathBuf },
    #[error("{}:{line}: {problem}", file.display())]
    Invalid { file: PathBuf, line: u64, problem: String, fix: String },
    #[error("{} has over {limit} entries", folder.display())]
    TooMany { folder: PathBuf, limit: usize },
    #[error("could not write {}", file.display())]
    Write { file: PathBuf, source: io::Error },
}

impl Hinted for Error {
    fn hint(&self) -> Option<String> {
        match self {
            Self::Read { source, .. } if source.kind() == io::ErrorKind::InvalidData => {
                Some("save the file as UTF-8".to_owned())
            }
            Self::Read { .. } => Some("make it a file that you can read, or remove it".to_owned()),
            Self::TooLarge { .. } => {
                Some("shorten it, or check that it is the file you meant".to_owned())
            }
            Self::TooMany { .. } => Some("move some of them elsewhere".to_owned()),
            Self::Invalid { fix, .. } => Some(fix.clone()),
            Self::Write { .. } => None,
        }
    }
}
