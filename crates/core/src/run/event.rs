//! The events of a run's stream. They are stored, and `lk logs --json` prints them, so names and
//! fields are only ever added.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::{
    Answer, Budget, Change, Closing, CommitCheck, Confirmation, End, FeedbackId, Holder, Item,
    ItemId, ModelOptions, Proof, PullRequestLink, PullRequestOptions, PullRequestTarget,
    PushedWork, Queued, Round, SafeOutput, SafeOutputKind, Spec, StartingPoint, Update, Usage,
};
use crate::call::{CallId, Ruling, ToolCall, ToolName};
use crate::content::{ContentId, FileChange};
use crate::ids::{CommitId, ConversationId, EngineId, TaskNumber};
use crate::launch::{Exit, FloorLevel, TerminalKind};
use crate::record::{Draft, Record};
use crate::task::Observation;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "type")]
pub enum Event {
    #[serde(rename = "run.created")]
    Created(Box<Spec>),
    /// The run waits before it starts. It has no worktree, branch or Task until `run.started`.
    #[serde(rename = "run.queued")]
    Queued(Queued),
    #[serde(rename = "run.starting_point_chosen")]
    StartingPointChosen(Box<StartingPoint>),
    #[serde(rename = "run.started")]
    Started,
    /// Comes with `run.started`, so that a release which would overlook the workflow's `tools` or
    /// `safe-outputs` refuses the run.
    #[serde(rename = "run.limited")]
    Limited,
    #[serde(rename = "run.resumed")]
    Resumed { budget: Budget },
    #[serde(rename = "run.paused")]
    Paused { reason: String, resume_at: Option<Timestamp> },
    #[serde(rename = "run.ended")]
    Ended(End),
    /// The person had the agent call `end_run`. The run completes after its last words.
    #[serde(rename = "run.closing")]
    Closing,

    #[serde(rename = "change.requested")]
    ChangeRequested(Change),
    /// The change is over without having moved the run: it was refused, or it only saved.
    #[serde(rename = "change.closed")]
    ChangeClosed { refusal: Option<String> },
    #[serde(rename = "checkpoint.committed")]
    Committed {
        by: Holder,
        #[serde(flatten)]
        saved: Saved,
        /// The holder's other commits since the last such event, oldest first.
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        earlier: Vec<Saved>,
    },
    /// The workdir has changes that could not be put on the run's branch.
    #[serde(rename = "checkpoint.failed")]
    CheckpointFailed,
    /// To a team's remote. After a `failure`, the run's next stop tries again.
    #[serde(rename = "checkpoint.pushed")]
    Pushed { commit: CommitId, failure: Option<String> },
    #[serde(rename = "takeover.started")]
    TakeoverStarted(Baseline),
    #[serde(rename = "takeover.ended")]
    TakeoverEnded { handed_back: bool, summary: Option<String>, files: Vec<FileChange> },

    #[serde(rename = "setup.started")]
    SetupStarted { floor: FloorLevel },
    #[serde(rename = "base.merged")]
    Updated(Merged),
    #[serde(rename = "check.started")]
    CheckStarted { floor: FloorLevel },
    #[serde(rename = "check.finished")]
    CheckFinished(Box<Checked>),
    /// The keeper makes a fresh copy to run the check in.
    #[serde(rename = "check.copy_started")]
    CopyStarted { purpose: CopyPurpose },
    #[serde(rename = "check.confirm_finished")]
    ConfirmFinished(Box<Confirmation>),
    /// A new baseline, from a copy of the person's files. `None` where there could be no copy.
    #[serde(rename = "check.baseline_taken")]
    BaselineTaken { observed: Option<Box<Observation>> },
    /// The result on a commit that is not the run's own. It changes nothing about the run.
    #[serde(rename = "check.commit_checked")]
    CommitChecked(Box<CommitCheck>),
    #[serde(rename = "check.copy_removed")]
    CopyRemoved,
    #[serde(rename = "check.proved")]
    Proved(Box<Proof>),
    /// The check that the person asked for has its result.
    #[serde(rename = "check.judged")]
    CheckJudged,
    /// The check that the person asked for could not run.
    #[serde(rename = "check.dropped")]
    CheckDropped { cause: String },
    /// The person has given the run another check.
    #[serde(rename = "check.changed")]
    CheckChanged { command: String },
    /// The last check completes the run's Task.
    #[serde(rename = "goal.met")]
    GoalMet,

    /// Comes with `run.started`, unless the engine is the default. A release that has only that
    /// engine would overlook a field, but refuses a run with an event that it does not know.
    #[serde(rename = "engine.chosen")]
    EngineChosen { engine: EngineId },
    /// The work goes to another engine, with this model. `cause` is `None` on the person's order.
    #[serde(rename = "engine.switched")]
    EngineSwitched { from: EngineId, to: EngineId, model: ModelOptions, cause: Option<String> },
    /// An engine of a run that has a fallback is out.
    #[serde(rename = "engine.unavailable")]
    EngineUnavailable {
        engine: EngineId,
        #[serde(flatten)]
        outage: Outage,
    },
    /// The person has chosen these for the run's engines from here on.
    #[serde(rename = "model.changed")]
    ModelChanged(ModelOptions),
    #[serde(rename = "engine.started")]
    EngineStarted {
        driver: Holder,
        /// `None` for a new conversation of an engine that chooses its own ids.
        conversation: Option<ConversationId>,
        #[serde(rename = "seat")]
        terminal_kind: TerminalKind,
        floor: FloorLevel,
    },
    /// `exit` is `None` when nobody saw it end.
    #[serde(rename = "engine.exited")]
    EngineExited { exit: Option<Exit> },
    /// A request to the model failed, and the engine will try again.
    #[serde(rename = "engine.retrying")]
    EngineRetrying { cause: String },
    #[serde(rename = "engine.restarting")]
    EngineRestarting { cause: String, delay_ms: u64 },
    /// The engine did not load the gate, dropped it, or got no answer from it.
    #[serde(rename = "gate.failed")]
    GateFailed { cause: String },
    /// One of the gate's guarantees can't be had with this engine.
    #[serde(rename = "gate.weakened")]
    GateWeakened { text: String },
    /// The agent's Session is abandoned, and a fresh agent takes over from the Pack.
    #[serde(rename = "agent.replaced")]
    AgentReplaced { why: String },
    #[serde(rename = "conversation.changed")]
    ConversationChanged { conversation: ConversationId },
    /// The conversation can't be resumed; the next engine starts a fresh one.
    #[serde(rename = "conversation.lost")]
    ConversationLost,
    /// The agent's conversation was given the Pack.
    #[serde(rename = "conversation.briefed")]
    Briefed,
    #[serde(rename = "turn.changed")]
    TurnChanged {
        turn: Holder,
        /// The workdir as the agent has left it for the person's turn.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        files: Option<Snapshot>,
    },

    #[serde(rename = "message.queued")]
    MessageQueued(Message),
    /// The agent has read every message queued up to this position.
    #[serde(rename = "message.delivered")]
    MessagesDelivered { through: u64 },
    /// The unread message that was queued at this position is never sent. Unless `by_person`, the
    /// run had ended before it was read, and has gone on with something else.
    #[serde(rename = "message.withdrawn")]
    MessageWithdrawn { message: u64, text: String, by_person: bool },
    /// What the person typed in the run's pane.
    #[serde(rename = "person.typed")]
    PersonTyped {
        text: String,
        /// It is a `!` or `/` command for the engine, and no prompt.
        #[serde(default, skip_serializing_if = "std::ops::Not::not")]
        is_command: bool,
    },
    #[serde(rename = "agent.said")]
    AgentSaid { text: String },
    /// The agent has stopped, and the run waits this long for what it left in the background.
    #[serde(rename = "agent.lingering")]
    AwaitingBackground { limit_ms: u64 },
    #[serde(rename = "tool.called")]
    ToolCalled {
        call: CallId,
        tool: ToolName,
        subject: String,
        subagent: Option<String>,
        #[serde(flatten)]
        ruling: Ruling,
    },
    #[serde(rename = "tool.finished")]
    ToolFinished {
        call: CallId,
        ok: bool,
        /// `None` in the records of releases that had only `ok`.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        outcome: Option<CallOutcome>,
    },
    /// The keeper itself ran an approved call that touches the floor.
    #[serde(rename = "tool.carried_out")]
    CarriedOut { call: CallId, ok: bool },
    #[serde(rename = "output.emitted")]
    OutputEmitted {
        output: String,
        /// `output` is the text of a JSON value that is no string.
        #[serde(default, skip_serializing_if = "std::ops::Not::not")]
        is_json: bool,
        /// One line that names the change.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        title: Option<String>,
    },
    /// What was used since the last such event.
    #[serde(rename = "usage.recorded")]
    UsageRecorded(Usage),

    #[serde(rename = "inbox.opened")]
    ItemOpened(Item),
    /// An answer went to a dialog that the person can also answer in the pane. It may yet lose.
    #[serde(rename = "inbox.offered")]
    AnswerOffered { item: ItemId, offer: Answer },
    #[serde(rename = "inbox.closed")]
    ItemClosed {
        item: ItemId,
        #[serde(flatten)]
        closing: Closing,
    },

    /// The run's work has come into a branch with this commit, by `lk land` or a pull request.
    #[serde(rename = "run.landed")]
    Landed { commit: CommitId, work: CommitId },
    /// The person has sent comments on lines of the run's files, which were this git tree then.
    #[serde(rename = "review.sent")]
    ReviewSent { tree: String },
    /// `is_due` if the run has completed work that its pull request may lack.
    #[serde(rename = "pull_request.followed")]
    PullRequestFollowed { options: PullRequestOptions, is_due: bool },
    #[serde(rename = "pull_request.unfollowed")]
    PullRequestUnfollowed,
    /// Comes before the first push, so that a repeat after a crash finds the same branch.
    #[serde(rename = "pull_request.planned")]
    PullRequestPlanned(PullRequestTarget),
    /// Comes before each push, so that its commit is never taken for somebody else's.
    #[serde(rename = "pull_request.pushing")]
    PullRequestPushing(PushedWork),
    #[serde(rename = "pull_request.pushed")]
    PullRequestPushed(PushedWork),
    /// It was opened, or its state has changed.
    #[serde(rename = "pull_request.seen")]
    PullRequestSeen(PullRequestLink),
    /// Comes before the description is written, with the digests of its new lines.
    #[serde(rename = "pull_request.described")]
    PullRequestDescribed { lines: Vec<String> },
    /// These don't go to the agent.
    #[serde(rename = "pull_request.feedback_skipped")]
    FeedbackSkipped { feedback: Vec<FeedbackId> },
    /// Is written together with the message that wakes the agent.
    #[serde(rename = "pull_request.round_started")]
    RoundStarted(Round),
    /// The pull request has the run's work, its description and the answer to the last round.
    #[serde(rename = "pull_request.updated")]
    PullRequestUpdated,
    /// `cause` is `None` once the problem is gone. With `gives_up`, only the person tries again.
    #[serde(rename = "pull_request.problem")]
    PullRequestProblem { cause: Option<String>, gives_up: bool },

    /// Comes before the effect is made, or directly before the item that holds it.
    #[serde(rename = "safe_output.judged")]
    SafeOutputJudged { output: SafeOutput, call: ToolCall, ruling: Ruling },
    /// Comes before these are put on the run's issue, which lacks them.
    #[serde(rename = "safe_output.labels_planned")]
    LabelsPlanned { labels: Vec<String> },
    /// The effect was made, unless `skipped` says why it never will be.
    #[serde(rename = "safe_output.finished")]
    SafeOutputFinished { effect: SafeOutputKind, skipped: Option<String> },

    /// Keeps the Session's last write recent, so that nobody takes a live run for gone.
    #[serde(rename = "keeper.alive")]
    KeeperAlive,
    #[serde(rename = "keeper.lost")]
    KeeperLost,
    /// The Task has all that the events up to this position owe it.
    #[serde(rename = "task.synced")]
    TaskSynced { through: u64, task: Option<TaskNumber> },
    /// Somebody else has ended the run's Session, so only the person lets the run go on.
    #[serde(rename = "task.session_lost")]
    SessionLost { by: String },
    /// Until the next `task.synced`, what the run owes its Task waits.
    #[serde(rename = "task.unreachable")]
    TaskUnreachable { cause: String },
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Merged {
    #[serde(flatten)]
    pub update: Update,
    /// Git's merge stays in progress until the agent has resolved these.
    pub conflicts: Vec<String>,
    /// The run had completed, and goes on only for its check.
    pub checks_again: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum CopyPurpose {
    Confirm,
    Baseline,
    Commit,
}

/// How a tool call ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum CallOutcome {
    Succeeded,
    /// It never ran, by the gate's or the person's decision.
    Refused,
    /// The person interrupted it, or its engine was stopped.
    Stopped,
    Failed,
}

impl CallOutcome {
    /// The outcome of a call that ran to its end.
    pub fn of(ok: bool) -> Self {
        if ok { Self::Succeeded } else { Self::Failed }
    }
}

/// Why an engine can't work, and for how long.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Outage {
    pub cause: String,
    /// When it is worth another try. `None` where only the person can help.
    pub until: Option<Timestamp>,
}

/// A check that has run to its end in the workdir.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Checked {
    pub observed: Observation,
    /// The files that bear on the check and have changed since the baseline.
    pub touched: Vec<FileChange>,
    /// By the run's diff. See [`super::tests_removed`].
    pub tests_removed: u32,
}

/// Words for the agent. They wait in the stream until it has read them.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Message {
    pub kind: MessageKind,
    pub text: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum MessageKind {
    /// The run's prompt, as the person wrote it.
    Prompt,
    /// The prompt of `lk resume -p`.
    FollowUp,
    /// The text of `lk steer`.
    Guidance,
    /// What the run's pull request has brought: reviews, comments and failed CI results.
    Feedback,
    /// Baton's account of a take-over, or of why the run had stopped.
    Note,
    /// The run's prompt again, for a conversation that never saw it.
    Recap,
    /// What the agent of another engine has left.
    HandOver,
}

impl MessageKind {
    /// Whether it adds to what the run is asked for, so that every later agent has to know it.
    pub fn is_guidance(self) -> bool {
        matches!(self, Self::FollowUp | Self::Guidance | Self::Feedback)
    }
}

/// The commit that holds a holder's work.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Saved {
    pub commit: CommitId,
    pub subject: String,
}

/// A workdir's commit and files at one moment.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Snapshot {
    pub head: CommitId,
    /// `None` where the files are those of `head`.
    pub tree: Option<String>,
}

/// How things stood when a take-over began, for the hand-back to compare with.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Baseline {
    pub commit: Option<CommitId>,
    /// The checkpoint commit failed, so `commit` may lack the agent's last work.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub unsaved: bool,
    /// The main checkout, in case the person edits that by mistake.
    pub checkout: Option<ContentId>,
    /// The numbers of the facts that were stale already.
    pub stale: Vec<u32>,
}

impl Event {
    pub const VERSION: u32 = 1;

    /// Whether it tells of something outside the keeper, so that a command may have it recorded.
    pub fn is_external(&self) -> bool {
        matches!(
            self,
            Self::Landed { .. }
                | Self::ReviewSent { .. }
                | Self::PullRequestFollowed { .. }
                | Self::PullRequestUnfollowed
                | Self::PullRequestPlanned(_)
                | Self::PullRequestPushing(_)
                | Self::PullRequestPushed(_)
                | Self::PullRequestSeen(_)
                | Self::PullRequestDescribed { .. }
                | Self::FeedbackSkipped { .. }
                | Self::PullRequestUpdated
                | Self::PullRequestProblem { .. }
                | Self::SafeOutputJudged { .. }
                | Self::LabelsPlanned { .. }
                | Self::SafeOutputFinished { .. }
                | Self::ItemOpened(Item::Note { .. })
        )
    }

    pub fn draft(&self) -> serde_json::Result<Draft> {
        Ok(Draft { version: Self::VERSION, body: serde_json::to_string(self)? })
    }

    /// `None` for an event that a later Baton wrote.
    pub fn read(record: &Record<'_>) -> Option<Self> {
        (record.version <= Self::VERSION).then(|| serde_json::from_str(record.body).ok()).flatten()
    }
}
