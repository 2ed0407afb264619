//! A run's state, as the fold of its events.

use std::collections::BTreeMap;

use jiff::Timestamp;
use uuid::Uuid;

use super::{
    Aftermath, Answer, Baseline, Budget, Change, Ending, Event, Goal, Holder, Item, ItemId, Merged,
    Message, MessageKind, Owed, Phase, Setbacks, Spec, State, Usage,
};
use crate::call::{Level, RuleId};
use crate::ids::{CommitId, ConversationId, SessionId, StreamId, TaskNumber};
use crate::launch::{Exit, FloorLevel, Seat};
use crate::task::Entry;
use crate::text;

#[derive(Clone, Debug)]
pub struct Run {
    pub stream: StreamId,
    /// The last event folded.
    pub position: u64,
    pub spec: Spec,
    pub phase: Phase,
    pub reason: Option<String>,
    pub change: Option<Change>,
    pub budget: Budget,
    pub usage: Usage,
    pub deliverable: Option<String>,
    /// See [`Event::Closing`].
    pub closing: bool,
    /// See [`Aftermath::Released`].
    pub released: bool,
    /// When the keeper wakes a parked run.
    pub resume_at: Option<Timestamp>,
    pub goal: Option<Goal>,
    pub setbacks: Setbacks,

    pub engine: Option<OpenEngine>,
    pub floor: Option<FloorLevel>,
    pub conversation: Option<ConversationId>,
    /// The part of `usage.cost_usd` that was spent in it.
    pub conversation_cost: f64,
    /// The last conversation that the agent was given the Pack in.
    pub briefed: Option<ConversationId>,
    pub turn: Holder,
    /// Unread messages, by the position at which each was queued.
    pub mail: BTreeMap<u64, Message>,
    /// What the last engine has read, until it exits in good order. It saves its conversation a
    /// moment after the fact, so one that was killed may have lost the last of these.
    pub read_lately: Vec<Message>,

    pub inbox: BTreeMap<ItemId, Item>,
    /// Open items whose answer is on its way to a dialog.
    pub offers: BTreeMap<ItemId, Answer>,
    /// Rules that `approve --for-run` has answered.
    pub granted: Vec<RuleId>,
    /// Calls that were held when the agent was last stopped, and so never ran.
    pub never_ran: Vec<String>,

    pub last_commit: Option<CommitId>,
    /// The last checkpoint commit, until it is on a team's remote, and why a push has failed.
    pub unpushed: Option<(CommitId, Option<String>)>,
    pub takeover: Option<Baseline>,
    /// An update that the agent has not been told of.
    pub untold_update: Option<Merged>,
    /// An update has left conflicts, and the run has not completed since.
    pub merging: bool,
    /// The position of the last `run.resumed`, or 0.
    pub resumed_at: u64,

    pub task: Option<TaskNumber>,
    pub session: Option<SessionId>,
    /// The Session that ended last, whose work a late checkpoint commit saves.
    pub(super) former_session: Option<SessionId>,
    /// The outbox: what the Task has yet to be told.
    pub owed: Vec<Owed>,
    /// See [`Event::TaskUnreachable`].
    pub cut_off: bool,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct OpenEngine {
    pub driver: Holder,
    pub seat: Seat,
}

impl Run {
    /// The run after its first event, [`Event::Created`].
    pub fn new(stream: StreamId, spec: Spec) -> Self {
        let open = Entry::Open { title: text::gist(&spec.prompt, 80), goal: spec.prompt.clone() };
        let prompt = Message { kind: MessageKind::Prompt, text: spec.prompt.clone() };
        let mut run = Self {
            stream,
            position: 1,
            phase: Phase::Queued,
            reason: None,
            change: None,
            budget: spec.budget,
            usage: Usage::default(),
            deliverable: None,
            closing: false,
            released: false,
            resume_at: None,
            goal: spec.until.clone().map(Goal::new),
            setbacks: Setbacks::default(),
            engine: None,
            floor: None,
            conversation: None,
            conversation_cost: 0.0,
            briefed: None,
            turn: Holder::Agent,
            mail: BTreeMap::from([(1, prompt)]),
            read_lately: Vec::new(),
            inbox: BTreeMap::new(),
            offers: BTreeMap::new(),
            granted: Vec::new(),
            never_ran: Vec::new(),
            last_commit: spec.worktree.as_ref().map(|worktree| worktree.base.clone()),
            unpushed: None,
            takeover: None,
            untold_update: None,
            merging: false,
            resumed_at: 0,
            cut_off: false,
            task: None,
            session: None,
            former_session: None,
            owed: Vec::new(),
            spec,
        };
        if !run.spec.continues_task {
            run.owe(open);
        }
        run
    }

    pub fn apply(&mut self, event: &Event) {
        self.position += 1;
        self.fold_outbox(event);
        self.fold_recovery(event);
        match event {
            Event::Started => self.enter(Phase::Live, None),
            Event::Resumed { budget } => {
                (self.budget, self.resumed_at) = (*budget, self.position);
                self.enter(Phase::Live, None);
                self.never_ran.clear();
            }
            Event::Paused { reason, resume_at } => {
                self.enter(Phase::Paused, Some(reason));
                self.resume_at = *resume_at;
            }
            Event::Ended(end) => {
                self.enter(Phase::Ended(end.state), Some(&end.reason));
                self.merging &= end.state != Ending::Completed;
                self.released = end.conversation == Aftermath::Released;
            }
            Event::Closing => self.closing = true,
            Event::CheckStarted { floor } | Event::SetupStarted { floor } => {
                self.floor = Some(*floor)
            }
            Event::Updated(merged) => {
                self.spec
                    .worktree
                    .iter_mut()
                    .for_each(|worktree| worktree.base = merged.update.commit.clone());
                (self.change, self.merging) = (None, !merged.conflicts.is_empty());
                self.untold_update = Some(merged.clone());
            }
            Event::TaskUnreachable { .. } => self.cut_off = true,
            Event::ChangeRequested(change) => self.change = Some(change.clone()),
            Event::ChangeClosed { .. } | Event::EngineRestarting { .. } => self.change = None,
            Event::Committed { saved, .. } => {
                self.last_commit = Some(saved.commit.clone());
                self.unpushed = Some((saved.commit.clone(), None));
            }
            Event::Pushed { commit, failure } if self.last_commit.as_ref() == Some(commit) => {
                self.unpushed = failure.clone().map(|failure| (commit.clone(), Some(failure)));
            }
            Event::TakeoverStarted(baseline) => {
                self.enter(Phase::TakenOver, None);
                self.takeover = Some(baseline.clone());
            }
            Event::TakeoverEnded { .. } => self.takeover = None,
            Event::EngineStarted { driver, conversation, seat, floor } => {
                self.engine = Some(OpenEngine { driver: *driver, seat: seat.clone() });
                self.conversation = Some(*conversation);
                self.floor = Some(*floor);
                self.read_lately.clear();
                self.untold_update.take_if(|_| *driver == Holder::Agent);
            }
            Event::EngineExited { exit } => {
                self.engine = None;
                if matches!(exit, Some(Exit::Code(_))) {
                    self.read_lately.clear();
                }
            }
            Event::ConversationChanged { conversation } => {
                (self.conversation, self.conversation_cost) = (Some(*conversation), 0.0);
                self.read_lately.clear();
            }
            Event::ConversationLost | Event::AgentReplaced { .. } => {
                (self.conversation, self.conversation_cost) = (None, 0.0)
            }
            Event::Briefed => self.briefed = self.conversation,
            Event::TurnChanged { turn } => self.turn = *turn,
            Event::MessageQueued(message) => _ = self.mail.insert(self.position, message.clone()),
            Event::MessagesDelivered { through } => {
                let read = self.mail.extract_if(..=*through, |_, _| true);
                self.read_lately.extend(read.map(|(_, message)| message));
            }
            Event::ToolCalled { tool, subject, ruling, .. } if ruling.level == Level::Notify => {
                self.gather(format!("{tool}: {}", text::gist(subject, 200)));
            }
            Event::OutputEmitted { output } => self.deliverable = Some(output.clone()),
            Event::UsageRecorded(usage) => {
                self.usage += *usage;
                self.conversation_cost += usage.cost_usd;
            }
            Event::ItemOpened(item) => _ = self.inbox.insert(ItemId(self.position), item.clone()),
            Event::AnswerOffered { item, offer } => {
                self.grant(*item, offer);
                self.offers.insert(*item, offer.clone());
            }
            Event::ItemClosed { item, closing } => self.close(*item, closing),
            Event::Created(_)
            | Event::AgentSaid { .. }
            | Event::ToolCalled { .. }
            | Event::ToolFinished { .. }
            | Event::CarriedOut { .. }
            | Event::CheckFinished { .. }
            | Event::GoalMet
            | Event::Pushed { .. }
            | Event::Lingering { .. }
            | Event::EngineRetrying { .. }
            | Event::KeeperAlive
            | Event::KeeperLost
            | Event::TaskSynced { .. } => {}
        }
    }

    /// Whether an agent has read the run's prompt.
    pub fn has_begun(&self) -> bool {
        self.mail.values().all(|message| message.kind != MessageKind::Prompt)
    }

    pub fn state(&self) -> State {
        match self.phase {
            Phase::Queued => State::Queued,
            Phase::Live if self.open_items().any(|(_, item)| item.blocks()) => State::Waiting,
            Phase::Live => State::Running,
            Phase::Paused => State::Paused,
            Phase::TakenOver => State::TakenOver,
            Phase::Ended(ending) => ending.into(),
        }
    }

    /// Whether the time budget's clock runs.
    pub fn is_working(&self) -> bool {
        self.state() == State::Running
            && self.turn == Holder::Agent
            && self.change.is_none()
            && self.engine.is_some()
    }

    /// Whether it needs a keeper for more than what it owes its Task.
    pub fn is_astir(&self) -> bool {
        self.phase == Phase::Live
            || self.resume_at.is_some()
            || self.change.is_some()
            || self.engine.is_some()
    }

    /// Whether a free lock means that the run's keeper died.
    pub fn needs_keeper(&self) -> bool {
        self.is_astir() || !self.owed.is_empty()
    }

    /// Whose work is in the workdir, unsaved.
    pub fn holder(&self) -> Holder {
        if self.phase == Phase::TakenOver || self.released { Holder::Person } else { Holder::Agent }
    }

    /// An id that belongs to this point of this stream alone.
    pub(super) fn derive_id(&self, purpose: &str) -> Uuid {
        let id = Uuid::new_v5(&self.stream.0, format!("{purpose} {}", self.position).as_bytes());
        uuid::Builder::from_random_bytes(id.into_bytes()).into_uuid()
    }

    fn enter(&mut self, phase: Phase, reason: Option<&String>) {
        self.phase = phase;
        self.reason = reason.cloned();
        self.change = None;
        self.closing = false;
        self.released = false;
        self.resume_at = None;
    }
}
