//! A run: its events, their fold, and the state machine that a keeper drives.

mod authorship;
pub mod check_notes;
mod commit_check;
mod commit_message;
mod commits;
mod confirmation;
mod conversation;
mod dialogue;
mod event;
mod fold;
mod gate_health;
mod goal;
pub mod hand_over;
mod inbox;
mod item;
mod judgement;
pub mod machine;
mod messages;
mod model;
pub mod notes;
mod others_work;
mod outbox;
mod outcomes;
mod output;
mod permits;
mod proof;
mod publishing;
mod pull_request;
mod pull_request_data;
mod question;
mod queue;
mod recovery;
mod safe_output_data;
mod safe_outputs;
mod spec;
mod state;
mod status;
mod summary;
mod switch;
mod test_files;
mod usage;
pub mod wire;
mod work;

pub use crate::call::CallId;
pub use authorship::{Authorship, Commits};
pub use commit_check::{CommitCheck, CommitToCheck};
pub use commit_message::{commit_message, persons_commit_message};
pub use commits::{CommitKind, hand_over_message};
pub use confirmation::{Confirmation, FailedRun, Finding};
pub use conversation::{Conversation, OpenEngine};
pub use dialogue::{AgentAnswer, AnswerStage, Dialogue};
pub use event::{
    Baseline, CallOutcome, Checked, CopyPurpose, Event, Merged, Message, MessageKind, Outage,
    Saved, Snapshot,
};
pub use fold::Run;
pub use gate_health::{GateHealth, floor_without_gate};
pub use goal::{CheckStep, Goal};
pub use inbox::Inbox;
pub use item::{Answer, Closing, Item, ItemId, ItemKind, NoteCause};
pub use judgement::{CheckReport, Judgement};
pub use messages::Messages;
pub use model::ModelOptions;
pub use others_work::{FileChanges, OthersWork};
pub use outbox::{Outbox, OutboxEntry};
pub use outcomes::tests_run;
pub use proof::{
    CheckOptions, NewTests, NewTestsVerdict, PersonsEdit, Proof, ProofLevel, ProofReport,
    TestChanges,
};
pub use pull_request::{Following, PullRequest, PullRequestProblem};
pub use pull_request_data::{
    FeedbackId, IssueLink, OthersCommits, PullRequestLink, PullRequestOptions, PullRequestTarget,
    PushedWork, Round,
};
pub use question::{Question, QuestionOption};
pub use queue::{Queued, QueuedFor, StartingPoint};
pub use recovery::RecoveryCounts;
pub use safe_output_data::{LabelOptions, SafeOutput, SafeOutputKind, SafeOutputOptions};
pub use safe_outputs::{SafeOutputStage, SafeOutputs};
pub use spec::{
    Adopted, CONTINUE, EngineChoice, Mode, OnAsk, PROMPT_LIMIT, Spec, Workflow, Worktree, sync_refs,
};
pub use state::{Change, End, Ending, Holder, PaneOutcome, Phase, State, Switch, Update};
pub use status::Status;
pub use summary::Summary;
pub use switch::{Engines, IdleConversation, IdleEngine};
pub use test_files::{affects_check, tests_removed};
pub use usage::{Budget, BudgetKey, Usage};
pub use work::Work;
