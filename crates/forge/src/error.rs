//! Why a forge gave no answer, sorted by what the caller can do about it.

use std::time::Duration;

use baton_core::failure::{FailureKind, Hinted};
use baton_core::text;

pub type Result<T> = std::result::Result<T, Error>;

/// No message holds the token.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("there is no token for {host}")]
    NoToken { host: String, hint: String },
    #[error("{host} does not accept the token")]
    BadToken { host: String, hint: String },
    #[error("{host} asks for a pause of {}", text::duration(*wait))]
    RateLimited { host: String, wait: Duration },
    /// No connection, a timeout, a server's error, or a reply that was cut off or makes no sense.
    #[error("{host} did not answer: {cause}")]
    Unavailable { host: String, cause: String },
    /// Forges answer so too for what the token may not see.
    #[error("{host} has no {what}, or the token may not see it")]
    NotFound { host: String, what: String },
    #[error("{host} refused to {action}: {message}")]
    Refused { host: String, action: String, message: String },
}

impl Hinted for Error {
    fn hint(&self) -> Option<String> {
        match self {
            Self::NoToken { hint, .. } | Self::BadToken { hint, .. } => Some(hint.clone()),
            _ => None,
        }
    }

    fn kind(&self) -> FailureKind {
        match self {
            Self::RateLimited { .. } | Self::Unavailable { .. } => FailureKind::Unreachable,
            _ => FailureKind::Other,
        }
    }
}
