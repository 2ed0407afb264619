//! A run's state, as the fold of its events. Each part folds the events that concern it.

use super::{
    Answer, Authorship, Budget, BudgetKey, Change, CheckStep, Closing, CommitCheck, Conversation,
    Dialogue, End, Ending, Engines, Event, GateHealth, Goal, Holder, IdleEngine, Inbox, Item,
    MessageKind, Messages, Mode, ModelOptions, Outbox, Phase, PullRequest, Queued, QueuedFor,
    RecoveryCounts, SafeOutputs, Spec, StartingPoint, State, Status, Usage, Work,
};
use crate::evidence::Secrets;
use crate::ids::{EngineId, StreamId};
use crate::launch::Environment;

/// How many of a run's keepers may die before it is no longer resumed unasked.
pub(super) const KEEPERS_REPLACED: u32 = 5;

#[derive(Clone, Debug)]
pub struct Run {
    pub stream: StreamId,
    /// The position of the last event that was folded in.
    pub position: u64,
    pub spec: Spec,
    pub status: Status,
    /// `Some` for a run that was queued and has never started, also if it has ended.
    pub queued: Option<Queued>,
    pub budget: Budget,
    /// The engine that has the work. `model` and `conversation` are this engine's.
    pub engine: EngineId,
    pub model: ModelOptions,
    pub engines: Engines,
    pub dialogue: Dialogue,
    pub usage: Usage,
    /// Whether the agent has ever called `emit_output`. [`Dialogue::latest`] has what it gave.
    pub has_output: bool,
    pub goal: Option<Goal>,
    pub recovery: RecoveryCounts,
    /// How many keepers have died while it was live. No resume clears this.
    pub keepers_lost: u32,
    pub conversation: Conversation,
    pub gate: GateHealth,
    pub messages: Messages,
    pub inbox: Inbox,
    pub work: Work,
    pub authorship: Authorship,
    pub outbox: Outbox,
    pub pull_request: PullRequest,
    pub safe_outputs: SafeOutputs,
    /// The secrets that are marked in its stream. Its reader fills this in, and no event does.
    pub marked: Secrets,
}

impl Run {
    /// The run after its first event, [`Event::Created`].
    pub fn new(stream: StreamId, spec: Spec) -> Self {
        Self {
            stream,
            position: 1,
            status: Status::default(),
            queued: None,
            budget: spec.budget,
            engine: spec.engines.first,
            model: ModelOptions { model: spec.model.clone(), effort: spec.effort.clone() },
            engines: Engines::new(&spec),
            dialogue: Dialogue::default(),
            usage: Usage::default(),
            has_output: false,
            goal: spec.until.clone().map(|check| Goal::new(check, CheckStep::Workdir)),
            recovery: RecoveryCounts::default(),
            keepers_lost: 0,
            conversation: Conversation::default(),
            gate: GateHealth::default(),
            messages: Messages::new(spec.prompt.clone()),
            inbox: Inbox::default(),
            work: Work::new(&spec),
            authorship: Authorship::default(),
            outbox: Outbox::new(stream, &spec),
            pull_request: PullRequest::new(&spec),
            safe_outputs: SafeOutputs::new(&spec),
            marked: Secrets::default(),
            spec,
        }
    }

    pub fn apply(&mut self, event: &Event) {
        self.position += 1;
        // What the engine says and does for the person is on record, and is none of the run's work.
        if self.holder() == Holder::Person
            && matches!(
                event,
                Event::AgentSaid { .. } | Event::ToolCalled { .. } | Event::ToolFinished { .. }
            )
        {
            return;
        }
        // Up to its last lines, this sees the status and the inbox as they were before the event.
        match event {
            Event::Queued(queued) => self.queued = Some(queued.clone()),
            Event::StartingPointChosen(start) => self.move_start(start),
            Event::Started => self.queued = None,
            Event::ItemClosed { item, closing: Closing::Answered(Answer::Approve { .. }) }
                if matches!(self.inbox.items.get(item), Some(Item::Start { .. })) =>
            {
                self.queued.iter_mut().for_each(|queued| queued.waits_for = QueuedFor::Room);
            }
            Event::Resumed { budget } => {
                self.budget = *budget;
                let by_the_person = self.status.resume_at.is_none();
                if by_the_person {
                    self.recovery = RecoveryCounts::default();
                    self.goal.iter_mut().for_each(Goal::renew);
                }
            }
            Event::ItemClosed { item, .. }
                if matches!(self.inbox.items.get(item), Some(Item::CheckQuestion { .. })) =>
            {
                self.goal.iter_mut().for_each(Goal::renew);
            }
            Event::ChangeRequested(Change::End(End { state: Ending::Interrupted, .. }))
                if self.budget.spent(&BudgetKey::ALL, &self.usage).is_some() =>
            {
                self.inbox.mark_budget_note(self.position);
            }
            Event::CheckChanged { command } => {
                let step = if self.has_begun() { CheckStep::Baseline } else { CheckStep::Workdir };
                let copy_exists = self.goal.as_ref().is_some_and(|goal| goal.copy_exists);
                self.goal.insert(Goal::new(command.clone(), step)).copy_exists = copy_exists;
            }
            Event::EngineSwitched { to, model, cause, .. } => {
                self.switch(*to, model.clone());
                if cause.is_none() {
                    self.recovery = RecoveryCounts::default();
                    self.goal.iter_mut().for_each(Goal::renew);
                }
            }
            Event::ModelChanged(model) => self.model = model.clone(),
            Event::KeeperLost => self.keepers_lost += 1,
            Event::OutputEmitted { .. } => self.has_output = true,
            Event::UsageRecorded(usage) => self.usage += *usage,
            _ => {}
        }
        let mut lost_proof = false;
        if let Some(goal) = &mut self.goal {
            let had_proof = goal.proof.is_some();
            goal.apply(event, &self.work, self.status.change.as_ref());
            lost_proof = had_proof && goal.proof.is_none();
        }
        self.recovery.apply(event, self.status.change.as_ref());
        self.engines.apply(event, self.engine, &self.status);
        self.dialogue.apply(event, self.engine, &self.messages, &self.inbox);
        self.conversation.apply(event);
        self.gate.apply(event);
        self.messages.apply(event, self.position);
        self.work.apply(event, self.status.phase);
        if let (Event::Ended(_), Holder::Agent, Some(answer)) =
            (event, self.holder(), self.dialogue.latest.text())
        {
            self.outbox.push_answer(answer, self.position);
        }
        let has_engine = self.conversation.engine.is_some();
        self.authorship.apply(event, self.work.last_commit.as_ref(), has_engine);
        self.outbox.apply(event, self.position, &self.spec, &self.messages);
        if let Some(goal) = &self.goal {
            self.outbox.follow_goal(goal, lost_proof);
        }
        self.pull_request.apply(event, self.position, self.usage);
        self.safe_outputs.apply(event, self.position);
        self.inbox.apply(event, self.position, self.status.change.is_some());
        self.status.apply(event, self.position);
        if let Some(waits_for) = self.queued_for() {
            self.status.reason = Some(waits_for.to_string());
        }
    }

    fn move_start(&mut self, start: &StartingPoint) {
        let StartingPoint { worktree, persons_base, persons_edits } = start.clone();
        self.spec.worktree = worktree;
        (self.spec.check.persons_base, self.spec.check.persons_edits) =
            (persons_base, persons_edits);
        self.work = Work::new(&self.spec);
    }

    /// What it waits for, while it is `queued`.
    pub fn queued_for(&self) -> Option<QueuedFor> {
        Some(self.queued.as_ref().filter(|_| self.status.phase == Phase::Queued)?.waits_for)
    }

    /// Whether a process has to look after its forge, or watch the run that it is queued after.
    pub fn needs_follower(&self) -> bool {
        self.needs_forge() || matches!(self.queued_for(), Some(QueuedFor::Run(_)))
    }

    fn switch(&mut self, to: EngineId, model: ModelOptions) {
        let conversation = self.engines.conversation_to_keep(
            self.engine,
            &self.conversation,
            &self.messages,
            self.work.seen_by_agent.clone(),
            self.dialogue.guidance.len(),
        );
        let left = IdleEngine { model: std::mem::replace(&mut self.model, model), conversation };
        let resumed = self.engines.switch(self.engine, left, to);
        self.conversation.replace(resumed.map(|it| (it.id, it.cost_usd)));
        self.engine = to;
    }

    /// The engine that takes over by itself when the present one is out.
    pub fn fallback(&self) -> Option<EngineId> {
        let choice = &self.spec.engines;
        [choice.fallback?, choice.first].into_iter().find(|engine| *engine != self.engine)
    }

    /// Whether an agent has read the run's prompt.
    pub fn has_begun(&self) -> bool {
        self.messages.pending.values().all(|message| message.kind != MessageKind::Prompt)
    }

    pub fn state(&self) -> State {
        match self.status.phase {
            Phase::Queued => State::Queued,
            Phase::Live if self.inbox.answerable().any(|(_, item)| item.blocks()) => State::Waiting,
            Phase::Live => State::Running,
            Phase::Paused => State::Paused,
            Phase::TakenOver => State::TakenOver,
            Phase::Ended(ending) => ending.into(),
        }
    }

    /// Whether the time budget's clock runs.
    pub fn is_working(&self) -> bool {
        self.state() == State::Running
            && self.conversation.turn == Holder::Agent
            && self.status.change.is_none()
            && self.conversation.engine.is_some()
    }

    /// Whether it needs a keeper for more than flushing its outbox.
    pub fn is_active(&self) -> bool {
        self.status.phase == Phase::Live
            || self.status.resume_at.is_some()
            || self.status.change.is_some()
            || self.conversation.engine.is_some()
            || self.goal.as_ref().is_some_and(Goal::is_checking)
    }

    /// Whether a free lock means that the run's keeper died.
    pub fn needs_keeper(&self) -> bool {
        self.is_active() || !self.outbox.entries.is_empty()
    }

    /// Whether the keeper restarts a failed engine, where any other run would end.
    pub fn recovers(&self) -> bool {
        self.spec.mode == Mode::Headless
            && (self.spec.recover
                || self.goal.is_some()
                || self.spec.workflow.is_some()
                || self.pull_request.automatic.is_some()
                || self.fallback().is_some())
    }

    /// Whether only its keeper's death, as in a reboot, stopped a run that recovers by itself.
    pub fn awaits_recovery(&self) -> bool {
        self.recovers()
            && self.state() == State::Interrupted
            && self.recovery.lost_keeper
            && !self.recovery.lost_session
            && self.keepers_lost <= KEEPERS_REPLACED
    }

    /// The secrets in the run's check and stream, and in the environment of whoever reads or supervises it.
    pub fn secrets(&self, env: &Environment) -> Secrets {
        let mut secrets = Secrets::of(env);
        secrets.extend(&self.marked);
        let checks = self.spec.until.iter().chain(self.goal.as_ref().map(|goal| &goal.command));
        checks.for_each(|check| secrets.learn(check));
        secrets
    }

    /// The last result of the present check on a commit with these files.
    pub fn commit_check(&self, tree: &str) -> Option<&CommitCheck> {
        self.goal.as_ref()?.commit_checks.iter().rfind(|check| check.tree == tree)
    }

    /// Who has the workdir and the conversation.
    pub fn holder(&self) -> Holder {
        let is_persons = self.status.phase == Phase::TakenOver || self.status.released;
        if is_persons { Holder::Person } else { Holder::Agent }
    }

    /// Says what a team has not got of this run, though it should have.
    pub fn unshared(&self) -> Option<String> {
        let behind = "its Task is not up to date, since its ledger can't be reached or written";
        let task = self.outbox.is_blocked.then(|| behind.into());
        self.work.unpushed.clone().and_then(|(_, failure)| failure).or(task)
    }
}
