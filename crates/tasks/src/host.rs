//! What the process that serves a request knows beyond the store.

use baton_core::evidence::Secrets;
use baton_core::ids::{SessionId, StreamId};

#[derive(Default)]
pub struct Host {
    /// Masked in every event that is written, as are the known shapes of secrets.
    pub secrets: Secrets,
    pub supervised: Option<FindSupervised>,
}

/// Finds a Task's Sessions whose run has a live keeper on this machine.
pub type FindSupervised = Box<dyn Fn(StreamId) -> Vec<SessionId> + Send + Sync>;
