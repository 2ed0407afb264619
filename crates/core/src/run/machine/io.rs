//! All that can happen to a run, and all that the machine can ask its keeper to do.

use std::time::Duration;

use jiff::Timestamp;

use crate::call::{Ruling, ToolCall};
use crate::failure::Failure;
use crate::ids::{CommitId, ConversationId, PerEngine, SessionId, TaskNumber};
use crate::launch::{Exit, FloorLevel, TerminalKind};
use crate::run::hand_over::HandOverReport;
use crate::run::notes::{MessageBatch, TakeoverReport};
use crate::run::wire::{Order, Reply, RunTool};
use crate::run::{
    Baseline, CallId, CallOutcome, Change, CheckStep, Checked, CommitCheck, CommitToCheck, Commits,
    Confirmation, Event, Holder, Message, OthersWork, Saved, Snapshot,
};
use crate::task::Observation;

/// When an input comes.
#[derive(Clone, Copy, Debug)]
pub struct Now {
    /// The time on a monotonic clock.
    pub steady: Duration,
    pub wall: Timestamp,
}

/// The settings with which engines start.
#[derive(Clone, Copy, Debug)]
pub struct EngineSettings {
    pub floor: FloorLevel,
    /// Whether an engine can be told the id of a new conversation.
    pub accepts_conversation_id: PerEngine<bool>,
    /// Whether an engine says what its work costs.
    pub reports_cost: PerEngine<bool>,
    /// Whether a pass is confirmed on a copy.
    pub confirms: bool,
    pub idle_timeout: Option<Duration>,
    pub stall_timeout: Option<Duration>,
}

/// A command that waits for the answer to its order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct ClientId(pub u64);

/// A request of the engine that waits for a [`Response`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct AskId(pub u64);

#[derive(Clone, Debug)]
pub enum Input {
    Order(ClientId, Order),
    Prepared(Result<Prepared, Failure>),
    ClientLeft(ClientId),

    TerminalOpened(TerminalKind),
    TerminalClosed,
    KeyPressed,
    Launched,
    LaunchFailed(Failure),
    /// `stderr` is the end of what the engine wrote to standard error.
    Exited {
        exit: Option<Exit>,
        closed: bool,
        stderr: String,
    },
    Engine(Signal),

    Saved(Result<SaveReport, Failure>),
    /// `None` where the workdir is not on the run's branch.
    SnapshotTaken(Result<Option<Snapshot>, Failure>),
    EditsCommitted(Result<Vec<Commits>, Failure>),
    Checked(Result<CheckResult, Failure>),
    CommitChecked(Result<CommitCheck, Failure>),
    CopyRemoved(Result<(), Failure>),
    /// The worktree is set up, with these warnings.
    SetUp(Result<Vec<String>, Failure>),
    CarriedOut {
        ask: AskId,
        call: CallId,
        ok: bool,
        output: String,
    },
    /// A failure means that the entries stay in the outbox for another try.
    Flushed(Result<Flushed, Failure>),
    Pushed {
        commit: CommitId,
        failure: Option<String>,
    },
    /// There is a sign that somebody has ended the run's Session.
    SessionMayHaveEnded,
    /// Something that the person should find in the inbox.
    Notice(String),
    /// [`super::Machine::deadline`] has passed.
    Tick,
}

/// What the keeper has found while preparing for an order. Its new settings are in place.
#[derive(Clone, Debug)]
pub struct Prepared {
    pub engine_settings: EngineSettings,
    /// The worktree has yet to be set up.
    pub needs_setup: bool,
    pub warnings: Vec<String>,
    /// For an order that resumes the run.
    pub others_work: Box<OthersWork>,
}

/// Work that may wait on git, a network or a child, and so runs off the keeper's loop. Each job
/// answers with exactly one input, also when it times out or is cancelled.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum JobId {
    Prepare,
    Launch,
    SetUp,
    Check,
    CheckCommit,
    RemoveCopy,
    Save,
    Snapshot,
    CommitEdits,
    CarryOut(AskId),
}

/// The result of a [`CheckStep`].
#[derive(Clone, Debug)]
pub enum CheckResult {
    Checked(Checked),
    Confirmed(Confirmation),
    Baseline(Option<Observation>),
}

/// The result of flushing the outbox.
#[derive(Clone, Debug, Default)]
pub struct Flushed {
    pub through: u64,
    pub task: Option<TaskNumber>,
    /// A Session of the run that somebody else has ended, and who.
    pub ended: Option<(SessionId, String)>,
    /// Says of each entry that the Task has refused for good why that was.
    pub refusals: Vec<String>,
}

/// What an engine does, in words that fit any engine.
#[derive(Clone, Debug)]
pub enum Signal {
    Gate(GateReport),
    Opened {
        ask: AskId,
        conversation: ConversationId,
        how: Opening,
    },
    Unresumable,
    /// A prompt was submitted in a pane.
    Prompted {
        ask: AskId,
        by: Prompter,
        text: String,
    },
    /// The person has typed a `!` or `/` command, which is no prompt.
    Command(String),
    Read {
        through: u64,
    },
    Said(String),
    /// What the whole conversation has cost, with the turns that were cut off before their result.
    Billed {
        total_usd: f64,
    },
    Used {
        tokens: u64,
        cost_usd: f64,
    },

    Call(Box<Call>),
    /// An engine need not tell a call that the gate refused from one that failed.
    Finished {
        call: CallId,
        outcome: CallOutcome,
    },
    Tool {
        ask: AskId,
        tool: RunTool,
    },
    AskDropped(AskId),
    /// The pane shows no dialog any more.
    DialogsClosed,
    /// The engine's own record of whether the inbox's answer to a dialog was the first.
    Decided {
        call: CallId,
        by_inbox: bool,
    },

    Working,
    Retrying(String),
    /// A dialog of the engine's own waits for the person, in the middle of a turn.
    Asking,
    /// The agent has stopped. What it left in the background may wake it within `background_wait`.
    Idle {
        background_wait: Duration,
    },
    /// The engine can't go on, for this cause.
    Failed(Fault, String),
}

/// What an engine has shown of its gate. Engines drop hooks in silence, so each has to show it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum GateReport {
    /// The engine takes prompts from its terminal now, so its gate is due.
    Expected,
    /// The gate is in place. Until then, a headless engine is given no message.
    Loaded,
    /// It holds, with this exception.
    Weaker(String),
    /// A call was blocked for want of a ruling, for this cause.
    Unanswered(String),
    /// Calls can run without it. The hint is the way out for a run's agent.
    Missing(Failure),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fault {
    /// Another try would end the same way, as with a refused login.
    Permanent,
    Transient,
    /// The model refuses this conversation, and may accept a fresh one.
    Conversation,
    /// The account's usage limit is reached.
    Limit {
        resets_at: Option<Timestamp>,
    },
    /// The account's balance or quota is used up, and no wait brings it back.
    Exhausted,
    /// The service says that it is overloaded.
    Overloaded,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Opening {
    Fresh,
    Resumed,
    Compacted,
    Cleared,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Prompter {
    /// The prompt that the engine was started with.
    Launch,
    Person,
    /// The engine itself, as when a background task ends.
    Engine,
}

/// A tool call with the gate's ruling on it.
#[derive(Clone, Debug)]
pub struct Call {
    pub ask: AskId,
    pub id: CallId,
    pub call: ToolCall,
    pub subagent: Option<String>,
    pub ruling: Ruling,
    pub stage: Stage,
}

/// Engines show a call twice, because other hooks may rewrite it in between.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stage {
    Proposed,
    /// As proposed, where another hook could answer the engine's dialog in the person's place.
    ProposedWithoutDialog,
    /// As it will run. With `dialog`, the pane is asking the person as well.
    Final {
        dialog: bool,
    },
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Response {
    Allow,
    /// Baton has no say; the engine does as it would alone.
    Abstain,
    /// The engine should show its own dialog, with this reason.
    Prompt(String),
    Refuse(String),
    /// Words for the agent: a tool's result, or context.
    Text(String),
    /// The person's answer to each of several questions, in their order.
    Answers(Vec<String>),
}

/// The result of saving the work for a change of hands.
#[derive(Clone, Debug, Default)]
pub struct SaveReport {
    /// Oldest first. Empty where there is no repository or no workdir.
    pub commits: Vec<Commits>,
    /// How things stand, if a take-over begins.
    pub baseline: Baseline,
    /// What the person did, if a take-over ends.
    pub takeover: TakeoverReport,
    /// What the next engine is to be told, for a switch.
    pub hand_over: Box<HandOverReport>,
    /// The worktree is gone, with whatever was not committed.
    pub vanished: bool,
    /// The commit that an update made.
    pub merge: Option<Saved>,
    /// Why the work is not on the run's branch, with what would put it there.
    pub off_branch: Option<String>,
    /// The files that an update has left in conflict.
    pub conflicts: Vec<String>,
    /// A merge has changed what `setup` depends on.
    pub needs_setup: bool,
    /// The recently read messages that the conversation has lost.
    pub forgotten: Vec<Message>,
    /// All that the conversation has cost, by the account of an engine that has just exited.
    pub cost_usd: Option<f64>,
    pub warnings: Vec<String>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Start {
    pub driver: Holder,
    pub terminal_kind: TerminalKind,
    pub conversation: WhichConversation,
    /// The prompt of an engine in a pane, which starts only once a trial has shown its gate.
    pub prompt: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum WhichConversation {
    Resume(ConversationId),
    New {
        /// `None` where the engine chooses the id, and reports it in [`Signal::Opened`].
        id: Option<ConversationId>,
        /// The conversation begins as a copy of this one.
        fork_of: Option<ConversationId>,
    },
}

#[derive(Clone, Debug, PartialEq)]
pub enum Effect {
    Reply(ClientId, Reply),
    /// Loads what the order needs and checks that it can be done, before anything is stopped.
    Prepare(ClientId, Order),
    Respond(AskId, Response),
    /// Responds with the Pack.
    Brief(AskId),
    Launch(Start),
    /// Writes to a headless engine.
    Deliver(MessageBatch),
    Stop,
    /// Tries what the engine must pass before it opens for the person, while the work changes hands.
    /// That opens no conversation, and nothing answers it.
    TryEngine,
    /// Asks the person in the terminal whether to hand the run back, after this notice.
    Offer(String),
    CloseTerminal(Option<String>),
    /// Makes the checkpoint commit, and whatever else the change needs from git.
    Save(Change),
    /// Reads the workdir's commit and files, and changes nothing.
    TakeSnapshot,
    /// Commits what the person has changed since the workdir was like this, if anything.
    CommitEdits(Snapshot),
    /// Runs the goal's check.
    Check(CheckStep),
    /// Runs the goal's check on a copy of this commit.
    CheckCommit(CommitToCheck),
    /// Runs `teardown` in the copy that a check was run in, and deletes it.
    RemoveCopy,
    /// Gives a new worktree its submodules and ignored files, and runs the project's `setup`.
    SetUp,
    Cancel(JobId),
    /// Runs an approved call that touches the floor.
    CarryOut {
        ask: AskId,
        id: CallId,
        call: ToolCall,
    },
}

/// What one input leads to. The events are durable before any effect is carried out.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Step {
    pub events: Vec<Event>,
    pub effects: Vec<Effect>,
}
