//! The one shape in which an error reaches a person or an agent, also across a socket.

use std::error::Error;
use std::fmt;

use serde::{Deserialize, Serialize};

/// What happened, why, and what to run next.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Failure {
    pub message: String,
    pub causes: Vec<String>,
    pub hint: Option<String>,
    #[serde(default, skip_serializing_if = "FailureKind::is_other")]
    pub kind: FailureKind,
}

/// What a caller needs to know in order to react to a failure without reading its message.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum FailureKind {
    /// A server did not answer.
    Unreachable,
    /// A ledger could not be read or written, as when it is read-only, full or of a newer format.
    Storage,
    TimedOut,
    Cancelled,
    /// The request itself is at fault, or nothing more is known.
    #[default]
    #[serde(other)]
    Other,
}

impl FailureKind {
    fn is_other(&self) -> bool {
        *self == Self::Other
    }

    /// Whether the same request may succeed later.
    pub fn is_retryable(self) -> bool {
        !self.is_other()
    }
}

/// A typed error that can become a [`Failure`] through `?`.
pub trait Hinted: Error {
    /// The next thing to do, naming the command where there is one.
    fn hint(&self) -> Option<String> {
        None
    }

    fn kind(&self) -> FailureKind {
        FailureKind::Other
    }
}

impl Failure {
    pub fn new(message: impl Into<String>) -> Self {
        Self { message: message.into(), causes: Vec::new(), hint: None, kind: FailureKind::Other }
    }

    pub fn caused(message: impl Into<String>, cause: &dyn Error) -> Self {
        Self { causes: chain(Some(cause)), ..Self::new(message) }
    }

    #[must_use]
    pub fn hint(self, hint: impl Into<String>) -> Self {
        Self { hint: Some(hint.into()), ..self }
    }
}

fn chain(first: Option<&dyn Error>) -> Vec<String> {
    std::iter::successors(first, |&error| error.source()).map(ToString::to_string).collect()
}

impl<E: Hinted> From<E> for Failure {
    fn from(error: E) -> Self {
        Self {
            message: error.to_string(),
            causes: chain(error.source()),
            hint: error.hint(),
            kind: Hinted::kind(&error),
        }
    }
}

/// One line, for a log, a run's `reason` or a tool result.
impl fmt::Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)?;
        self.causes.iter().try_for_each(|cause| write!(f, ": {cause}"))?;
        self.hint.iter().try_for_each(|hint| write!(f, " ({hint})"))
    }
}

/// Says what was being done when a foreign error, such as one of I/O, came up.
pub trait Context<T> {
    fn context(self, message: impl fmt::Display) -> Result<T, Failure>;
}

impl<T, E: Error> Context<T> for Result<T, E> {
    fn context(self, message: impl fmt::Display) -> Result<T, Failure> {
        self.map_err(|error| Failure::caused(message.to_string(), &error))
    }
}
