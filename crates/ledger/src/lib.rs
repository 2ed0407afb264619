//! Append-only streams and their summary tables.
//!
//! This crate stores and returns records. What they mean, and whether they verify, is decided in
//! `baton-core`.

mod error;
mod run_log;
mod server;
mod sqlite;
mod store;

pub use error::Error;
pub use run_log::{LoggedEvent, RunError, RunLog};
pub use server::{KnownClone, Server, Url};
pub use sqlite::{FORMAT_VERSION, InboxRow, Ledger, RunFilter, RunRow, firings};
pub use store::{Listing, TaskFilter, TaskRow, TaskStore};

use baton_core::ids::StreamId;
use baton_core::record::{Draft, Head};
use jiff::Timestamp;

/// Events to add to a stream, all or none.
#[derive(Clone, Copy, Debug)]
pub struct Append<'a> {
    pub stream: StreamId,
    /// The position that the writer read. A stream that has moved on refuses the append.
    pub expected: u64,
    /// The idempotency key: an append that repeats it writes nothing.
    pub key: Option<&'a str>,
    pub drafts: &'a [Draft],
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Appended {
    /// The events are durable, and carry the store's `time`.
    Written { head: Head, time: Timestamp },
    /// An earlier append with this key put its first event at `position`.
    Repeated { position: u64 },
    /// The stream is not at the expected position: read it again.
    Conflict,
}
