//! A run: its events, their fold, and the state machine that a keeper drives.

mod commits;
mod event;
mod fold;
mod goal;
mod inbox;
pub mod machine;
pub mod notes;
mod outbox;
mod permits;
mod setbacks;
mod spec;
mod state;
mod summary;
mod test_files;
mod usage;
pub mod wire;

pub use commits::commit_message;
pub use event::{Baseline, CallId, Event, Merged, Message, MessageKind, Saved};
pub use fold::{OpenEngine, Run};
pub use goal::{CheckReport, Checked, Goal, Judgement};
pub use inbox::{Answer, Closing, Item, ItemId, ItemKind};
pub use outbox::Owed;
pub use setbacks::Setbacks;
pub use spec::{Adopted, Mode, OnAsk, PROMPT_LIMIT, Spec, Workflow, Worktree, sync_refs};
pub use state::{Aftermath, Change, End, Ending, Holder, Phase, State, Update};
pub use summary::Summary;
pub use test_files::{bears_on_check, tests_removed};
pub use usage::{Budget, BudgetKey, Usage};
