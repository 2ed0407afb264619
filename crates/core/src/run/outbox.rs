//! What a run's events owe its Task.
//!
//! No transaction spans a run and a Task. The fold lists the debts, the keeper pays them, and
//! `task.synced` strikes them off.

use super::{Answer, Closing, Event, MessageKind, Run, State, notes};
use crate::ids::SessionId;
use crate::task::Entry;

#[derive(Clone, Debug, PartialEq)]
pub struct Owed {
    /// The same in every fold, so that a repeat after a crash writes once.
    pub key: String,
    pub position: u64,
    pub entry: Entry,
}

impl Run {
    pub(super) fn fold_outbox(&mut self, event: &Event) {
        let id = self.spec.id;
        match event {
            Event::Started => {
                self.begin_session(false);
                if let Some(command) = self.spec.until.clone() {
                    self.owe(Entry::SetCheck { command });
                }
                if self.spec.continues_task && self.spec.prompt != notes::CONTINUE {
                    self.pass_on(&self.spec.prompt.clone());
                }
            }
            Event::Resumed { .. } => self.begin_session(false),
            Event::AgentReplaced { why } => {
                self.end_session(format!("the agent of {id} can't go on: {why}"), true);
                self.begin_session(false);
            }
            Event::CheckFinished(checked) => {
                self.owe_in_session(|session| Entry::Evidence {
                    session,
                    observed: Box::new(checked.observed.clone()),
                });
            }
            Event::GoalMet => self.owe_in_session(|session| Entry::Complete { session }),
            Event::Paused { reason, .. } => {
                self.end_session(format!("{id} paused: {reason}"), false)
            }
            Event::Ended(end) => {
                self.end_session(format!("{id} {}: {}", State::from(end.state), end.reason), false);
            }
            Event::KeeperLost => self.end_session(format!("the keeper of {id} died"), true),
            Event::TakeoverStarted(_) => {
                self.end_session(format!("the person took {id} over"), false);
                self.begin_session(true);
            }
            Event::TakeoverEnded { handed_back, summary, .. } => {
                if let Some(summary) = summary {
                    self.pass_on(summary);
                }
                let verb = if *handed_back { "handed back" } else { "aborted" };
                self.end_session(format!("the person {verb} {id}"), false);
            }
            Event::Committed { saved, .. } => {
                if let Some(session) = self.session.or(self.former_session) {
                    let (commit, subject) = (saved.commit.clone(), saved.subject.clone());
                    self.owe(Entry::Commit { session, commit, subject });
                }
            }
            Event::MessageQueued(message)
                if matches!(message.kind, MessageKind::FollowUp | MessageKind::Guidance) =>
            {
                self.pass_on(&message.text);
            }
            Event::ItemClosed { closing: Closing::Answered(Answer::Steer { text }), .. } => {
                self.pass_on(text);
            }
            Event::KeeperAlive => self.owe_in_session(|session| Entry::Heartbeat { session }),
            Event::TaskSynced { through, task } => {
                (self.task, self.cut_off) = (task.or(self.task), false);
                self.owed.retain(|owed| owed.position > *through);
            }
            _ => {}
        }
    }

    /// Whether the Task has yet to hear of something, and can be expected to soon.
    pub fn is_paying(&self) -> bool {
        !self.owed.is_empty() && !self.cut_off
    }

    /// What a team has not got of this run, though it should have.
    pub fn unshared(&self) -> Option<String> {
        let task = self
            .cut_off
            .then(|| "its Task is not up to date, since its ledger can't be reached".into());
        self.unpushed.clone().and_then(|(_, failure)| failure).or(task)
    }

    pub(super) fn owe(&mut self, entry: Entry) {
        let nth = self.owed.iter().filter(|owed| owed.position == self.position).count();
        let key = format!("{}/{}/{nth}", self.stream, self.position);
        self.owed.push(Owed { key, position: self.position, entry });
    }

    fn owe_in_session(&mut self, entry: impl FnOnce(SessionId) -> Entry) {
        self.session.map(entry).into_iter().for_each(|entry| self.owe(entry));
    }

    fn begin_session(&mut self, human: bool) {
        let session = SessionId(self.derive_id("session"));
        let agent = if human { "the person".into() } else { self.spec.agent.clone() };
        self.session = Some(session);
        self.owe(Entry::BeginSession { session, agent, human });
    }

    fn end_session(&mut self, reason: String, abandoned: bool) {
        if let Some(session) = self.session.take() {
            self.former_session = Some(session);
            self.owe(Entry::EndSession { session, reason, abandoned });
        }
    }

    fn pass_on(&mut self, guidance: &str) {
        self.owe(Entry::Guidance { session: self.session, text: guidance.to_owned() });
    }
}
