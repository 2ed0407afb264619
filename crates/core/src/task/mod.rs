//! A Task: its events, their fold, verdicts, the takeover rule and the Pack.

mod agent;
mod command;
mod decode;
mod entry;
mod event;
mod fold;
mod masking;
mod numbers;
pub mod opening;
pub mod pack;
mod proof;
mod proof_words;
mod quote;
mod session;
mod statement;
mod summary;
pub mod takeover;
mod test_command;
mod verdict;

#[cfg(test)]
mod tests;

pub use agent::{Agent, Caller, Client, Role};
pub use entry::Entry;
pub use event::{EVENT_VERSION, Event};
pub use fold::{Loader, Task, TaskState, Unreadable};
pub use numbers::{EvidenceNumber, NumberRanges, SessionNumber, SessionRef, StatementNumber};
pub use proof::{Evidence, EvidenceLog, Flaw, Invocation, NEVER_CONFIRMED, Observation};
pub use proof_words::{FAILED_SINCE_COMPLETION, ProofWords};
pub use quote::{quote, units, utc};
pub use session::{EndedBy, Ending, Session, SessionState, Sessions};
pub use statement::{Retired, Statement, StatementKind};
pub use summary::{Holder, Summary};
pub use test_command::TestCommand;
pub use verdict::{CurrentContent, EvidenceStatus, MissingWork, Verdict};
