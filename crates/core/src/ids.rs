//! The names of things that Tasks and runs both refer to.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};
use uuid::Uuid;

pub use crate::engine_id::{EngineId, PerEngine};

/// Declares a type of its own around a value, written and read as the value is.
#[macro_export]
macro_rules! id {
    ($(#[$meta:meta])* $name:ident($inner:ty)) => {
        $(#[$meta])*
        #[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        #[derive(::serde::Serialize, ::serde::Deserialize)]
        #[serde(transparent)]
        pub struct $name(pub $inner);

        impl ::std::fmt::Display for $name {
            fn fmt(&self, f: &mut ::std::fmt::Formatter<'_>) -> ::std::fmt::Result {
                self.0.fmt(f)
            }
        }

        impl ::std::str::FromStr for $name {
            type Err = <$inner as ::std::str::FromStr>::Err;

            fn from_str(text: &str) -> ::std::result::Result<Self, Self::Err> {
                text.parse().map(Self)
            }
        }
    };
}

id! {
    /// A Task's or a run's stream, the same in every store.
    #[derive(Copy)]
    StreamId(Uuid)
}

id! {
    /// A Task's short name in one store. It is an alias, outside the hash chain.
    #[derive(Copy)]
    TaskNumber(u32)
}

id! {
    #[derive(Copy)]
    SessionId(Uuid)
}

id! {
    /// The id of the engine's own history, which an engine may call a session or a thread.
    #[derive(Copy)]
    ConversationId(Uuid)
}

id! {
    /// A git commit's full hash.
    CommitId(String)
}

impl StreamId {
    /// Derives an id that is unique to this stream, purpose and position.
    pub fn derive(self, purpose: &str, position: u64) -> Uuid {
        let id = Uuid::new_v5(&self.0, format!("{purpose} {position}").as_bytes());
        uuid::Builder::from_random_bytes(id.into_bytes()).into_uuid()
    }
}

impl CommitId {
    pub fn short(&self) -> &str {
        self.0.get(..10).unwrap_or(&self.0)
    }
}

/// A run on this machine, written `run_000012` and also read from `12`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(into = "String", try_from = "String")]
pub struct RunId(pub u32);

impl fmt::Display for RunId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "run_{:06}", self.0)
    }
}

impl FromStr for RunId {
    type Err = std::num::ParseIntError;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        text.strip_prefix("run_").unwrap_or(text).parse().map(Self)
    }
}

impl From<RunId> for String {
    fn from(id: RunId) -> Self {
        id.to_string()
    }
}

impl TryFrom<String> for RunId {
    type Error = std::num::ParseIntError;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        text.parse()
    }
}
