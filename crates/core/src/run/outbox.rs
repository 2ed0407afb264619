//! The writes to a run's Task that follow from the run's events.
//!
//! No transaction spans a run and a Task. The fold lists the entries, the keeper flushes them, and
//! `task.synced` removes them.

use std::collections::BTreeSet;

use super::{Answer, CONTINUE, Closing, Ending, Event, Goal, Holder, Messages, Spec, State};
use crate::ids::{EngineId, SessionId, StreamId, TaskNumber};
use crate::task::Entry;

#[derive(Clone, Debug)]
pub struct Outbox {
    /// What the Task has yet to be told, oldest first.
    pub entries: Vec<OutboxEntry>,
    /// The last flush failed, and the entries wait for another.
    pub is_blocked: bool,
    /// The Task's number at the last flush.
    pub task: Option<TaskNumber>,
    /// The run's open Session.
    pub session: Option<SessionId>,
    /// The Session that ended last, under which a late checkpoint commit or check is written.
    former_session: Option<SessionId>,
    /// The run has not started, so its Task hears nothing of it.
    is_queued: bool,
    engine: EngineId,
    check: String,
    /// What the Task was last told of a failed confirmation.
    refutation: Option<String>,
    /// The positions of the guidance that the Task was given as unread.
    unread: BTreeSet<u64>,
    stream: StreamId,
    position: u64,
}

#[derive(Clone, Debug, PartialEq)]
pub struct OutboxEntry {
    /// The idempotency key: the same in every fold, so that a repeat after a crash writes once.
    pub key: String,
    pub position: u64,
    pub entry: Entry,
}

impl Outbox {
    pub(super) fn new(stream: StreamId, spec: &Spec) -> Self {
        let mut outbox = Self {
            entries: Vec::new(),
            is_blocked: false,
            task: None,
            session: None,
            former_session: None,
            is_queued: false,
            engine: spec.engines.first,
            check: String::new(),
            refutation: None,
            unread: BTreeSet::new(),
            stream,
            position: 1,
        };
        outbox.open_task(spec);
        outbox
    }

    fn open_task(&mut self, spec: &Spec) {
        if !spec.continues_task {
            self.push(Entry::Open { title: spec.title(), goal: spec.prompt.clone() });
        }
    }

    /// `messages` is as it is after the event.
    pub(super) fn apply(&mut self, event: &Event, position: u64, spec: &Spec, messages: &Messages) {
        self.position = position;
        let id = spec.id;
        match event {
            Event::Queued(_) => {
                self.is_queued = true;
                self.entries.clear();
            }
            Event::Started => {
                if std::mem::take(&mut self.is_queued) {
                    self.open_task(spec);
                }
                self.begin_session(Holder::Agent, spec);
                if let Some(command) = spec.until.clone() {
                    self.set_check(command);
                }
                if spec.continues_task && spec.prompt != CONTINUE {
                    self.push_guidance(&spec.prompt.clone());
                }
            }
            _ if self.is_queued => {}
            Event::Resumed { .. } => self.begin_session(Holder::Agent, spec),
            Event::AgentReplaced { why } => {
                self.end_session(format!("the agent of {id} can't go on: {why}"), true);
                self.begin_session(Holder::Agent, spec);
            }
            Event::EngineSwitched { from, to, cause, .. } => {
                self.engine = *to;
                // A run that was not live begins its next Session as it resumes.
                if self.session.is_some() {
                    let cause = cause.as_ref().map(|it| format!(": {it}")).unwrap_or_default();
                    self.end_session(format!("{id} switched from {from} to {to}{cause}"), false);
                    self.begin_session(Holder::Agent, spec);
                }
            }
            Event::CheckFinished(checked) => {
                if let Some(session) = self.session.or(self.former_session) {
                    let observed = Box::new(checked.observed.clone());
                    self.push(Entry::Evidence { session, observed });
                }
            }
            Event::CheckChanged { command } => self.set_check(command.clone()),
            Event::Proved(proof) => {
                self.refutation = None;
                self.push(Entry::Proved { command: self.check.clone(), proof: proof.clone() });
            }
            Event::GoalMet => self.push_in_session(|session| Entry::Complete { session }),
            Event::Paused { reason, .. } => {
                self.end_session(format!("{id} paused: {reason}"), false)
            }
            Event::Ended(end) => {
                self.end_session(format!("{id} {}: {}", State::from(end.state), end.reason), false);
                if matches!(end.state, Ending::Interrupted | Ending::Failed) {
                    self.push_unread(messages);
                }
            }
            Event::MessageWithdrawn { message, text, .. } if self.unread.remove(message) => {
                self.push_guidance(&format!("Withdrawn, so disregard it: {text}"));
            }
            Event::KeeperLost => self.end_session(format!("the keeper of {id} died"), true),
            Event::TakeoverStarted(_) => {
                self.end_session(format!("the person took {id} over"), false);
                self.begin_session(Holder::Person, spec);
            }
            Event::TakeoverEnded { handed_back, summary, .. } => {
                if let Some(summary) = summary {
                    self.push_guidance(summary);
                }
                let verb = if *handed_back { "handed back" } else { "aborted" };
                self.end_session(format!("the person {verb} {id}"), false);
            }
            Event::Committed { saved, .. } => {
                if let Some(session) = self.session.or(self.former_session) {
                    let (commit, subject) = (saved.commit.clone(), saved.subject.clone());
                    self.push(Entry::Commit { session, commit, subject });
                }
            }
            Event::MessagesDelivered { .. } => {
                messages.guidance_just_read.iter().for_each(|it| self.push_guidance(&it.text));
            }
            Event::ItemClosed { closing: Closing::Answered(Answer::Steer { text }), .. } => {
                self.push_guidance(text);
            }
            Event::KeeperAlive => self.push_in_session(|session| Entry::Heartbeat { session }),
            Event::TaskSynced { through, task } => {
                (self.task, self.is_blocked) = (task.or(self.task), false);
                self.entries.retain(|entry| entry.position > *through);
            }
            Event::TaskUnreachable { .. } => self.is_blocked = true,
            _ => {}
        }
    }

    /// Whether the Task has yet to hear of something, and can be expected to soon.
    pub fn is_flushing(&self) -> bool {
        !self.entries.is_empty() && !self.is_blocked
    }

    /// Comes before the event that ends the run is applied, since the answer belongs in its Session.
    pub(super) fn push_answer(&mut self, text: &str, position: u64) {
        if let Some(session) = self.session {
            // A key of its own, so that the ending has the key which the first release gave it.
            let (key, entry) = (
                format!("{}/{position}/answer", self.stream),
                Entry::Answer { session, text: text.into() },
            );
            self.entries.push(OutboxEntry { key, position, entry });
        }
    }

    /// Tells the Task what its Evidence can't show: a proof that is gone, or a failure on a copy.
    pub(super) fn follow_goal(&mut self, goal: &Goal, lost_proof: bool) {
        let refutation = goal.refutation().filter(|_| !goal.is_last_proved());
        if lost_proof || refutation != self.refutation {
            self.refutation.clone_from(&refutation);
            let earlier = goal.proof.clone().map(Box::new);
            self.push(Entry::Unproved { command: self.check.clone(), earlier, refutation });
        }
    }

    fn push(&mut self, entry: Entry) {
        let is_numbered = |it: &&OutboxEntry| {
            it.position == self.position && !matches!(it.entry, Entry::Answer { .. })
        };
        let nth = self.entries.iter().filter(is_numbered).count();
        let key = format!("{}/{}/{nth}", self.stream, self.position);
        self.entries.push(OutboxEntry { key, position: self.position, entry });
    }

    fn push_in_session(&mut self, entry: impl FnOnce(SessionId) -> Entry) {
        self.session.map(entry).into_iter().for_each(|entry| self.push(entry));
    }

    fn begin_session(&mut self, holder: Holder, spec: &Spec) {
        let human = holder == Holder::Person;
        let session = SessionId(self.stream.derive("session", self.position));
        let agent = if human { "the person".into() } else { spec.agent_name(self.engine) };
        self.session = Some(session);
        self.push(Entry::BeginSession { session, agent, human });
    }

    fn end_session(&mut self, reason: String, abandoned: bool) {
        if let Some(session) = self.session.take() {
            self.former_session = Some(session);
            self.push(Entry::EndSession { session, reason, abandoned });
        }
    }

    fn set_check(&mut self, command: String) {
        self.check.clone_from(&command);
        self.refutation = None;
        self.push(Entry::SetCheck { command });
    }

    /// Another run may go on with the work that this one was cut off in.
    fn push_unread(&mut self, messages: &Messages) {
        for (position, message) in messages.unread_guidance() {
            if self.unread.insert(position) {
                self.push_guidance(&format!("Unread when its run was cut off: {}", message.text));
            }
        }
    }

    fn push_guidance(&mut self, guidance: &str) {
        self.push(Entry::Guidance { session: self.session, text: guidance.to_owned() });
    }
}
