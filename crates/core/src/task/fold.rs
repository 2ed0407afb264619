//! A Task's state, as a fold over its events while the chain is followed.

use std::collections::{BTreeSet, HashMap, VecDeque};
use std::fmt;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::{
    Agent, Client, EVENT_VERSION, Ending, Event, EvidenceLog, EvidenceNumber, NEVER_CONFIRMED,
    Retired, Role, Session, Sessions, Statement, StatementKind, StatementNumber, decode,
};
use crate::evidence::Secrets;
use crate::failure::Hinted;
use crate::ids::{CommitId, StreamId};
use crate::record::{Break, Chain, Head, Record};
use crate::run::{Proof, ProofLevel};

/// How many pieces of guidance a Pack can show.
const GUIDANCE_KEPT: usize = 5;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum TaskState {
    #[default]
    Open,
    Completed,
    Closed,
}

impl fmt::Display for TaskState {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Open => "open",
            Self::Completed => "completed",
            Self::Closed => "closed",
        })
    }
}

#[derive(Clone, Debug, Default)]
pub struct Task {
    pub title: String,
    pub goal: Option<String>,
    pub check: Option<String>,
    /// The agent of the run whose keeper runs the check.
    pub checked_by: Option<Agent>,
    /// What that run's pass proves.
    pub proved: Option<Proof>,
    /// How that run's last pass failed on a fresh copy of the commit.
    pub refutation: Option<String>,
    pub state: TaskState,
    pub completed_on: Option<EvidenceNumber>,
    pub closed_because: Option<String>,
    /// The worktrees in which the Task was opened or worked on.
    pub worktrees: BTreeSet<String>,
    pub sessions: Sessions,
    pub evidence: EvidenceLog,
    pub statements: Vec<Statement>,
    /// The latest checkpoint commit and its subject.
    pub commit: Option<(CommitId, String)>,
    /// The person's latest few pieces of guidance, oldest first.
    pub guidance: VecDeque<(Timestamp, String)>,
    pub guidance_given: usize,
    /// The stored end of the stream, which is where the next event goes.
    pub head: Head,
    /// Where the stream first fails verification. The other fields can then not be trusted.
    pub broken: Option<Break>,
    /// The secrets in the commands that were stored unmasked.
    pub secrets: Secrets,
    next_action: Option<StatementNumber>,
    applied: u64,
}

impl Task {
    pub fn statement(&self, number: StatementNumber) -> Option<&Statement> {
        self.statements.get(number.index())
    }

    /// The statements that are not retired, the oldest first.
    pub fn live(&self) -> impl DoubleEndedIterator<Item = &Statement> {
        self.statements.iter().filter(|statement| statement.retired.is_none())
    }

    pub fn next_action(&self) -> Option<&Statement> {
        self.statement(self.next_action?).filter(|statement| statement.retired.is_none())
    }

    /// Applies one event. The rules are checked before an event is written, so this refuses none.
    pub fn apply(&mut self, time: Timestamp, event: Event) {
        self.applied += 1;
        let writer = event.writer().and_then(|id| self.sessions.get_mut(id)).map(|session| {
            session.last_write = time;
            match &event {
                Event::CheckpointCreated { .. } => session.has_checkpoint = true,
                Event::SessionMoved { client, .. } => session.client = client.clone(),
                Event::SessionNoted { reason, .. } => session.note = Some(reason.clone()),
                _ => (),
            }
            session.number
        });
        match event {
            Event::Opened { title, goal, worktree } => {
                (self.title, self.goal) = (title, goal);
                self.worktrees.insert(worktree);
            }
            Event::CheckSet { command, proof, refutation } => {
                let is_runs = |session: &&Session| {
                    session.client == Client::of_run(session.id)
                        && session.agent.role != Role::Human
                };
                let session = self.sessions.all().iter().rfind(is_runs);
                self.checked_by = session.map(|session| session.agent.clone());
                (self.check, self.proved) = (Some(command), proof.map(|proof| *proof));
                self.refutation = refutation;
            }
            Event::Completed { evidence, by, .. } => {
                if self.checked_by == Some(by) {
                    self.assume_unconfirmed(evidence);
                }
                (self.state, self.completed_on) = (TaskState::Completed, Some(evidence));
            }
            Event::Closed { reason, .. } => {
                (self.state, self.closed_because) = (TaskState::Closed, Some(reason));
            }
            Event::Reopened { .. } => {
                (self.state, self.completed_on, self.closed_because) =
                    (TaskState::Open, None, None);
            }
            Event::SessionBegan { session, agent, client, given_name, worktree } => {
                self.sessions.begin(session, agent, client, given_name, time);
                self.worktrees.insert(worktree);
            }
            Event::SessionEnded { session, abandoned, reason, by } => {
                let Some(session) = self.sessions.get_mut(session) else { return };
                session.ending.get_or_insert(Ending {
                    time,
                    order: self.applied,
                    abandoned,
                    reason,
                    by,
                });
                if let Some(item) = session.left_open_item {
                    self.retire(item, Retired::Lapsed);
                }
            }
            Event::EvidenceRecorded { session, observed } => {
                self.evidence.record(session, observed)
            }
            Event::Stated { kind, text, evidence, rationale, while_open, .. } => {
                let number = StatementNumber::after(&self.statements);
                if kind == StatementKind::NextAction
                    && let Some(earlier) = self.next_action.replace(number)
                {
                    self.retire(earlier, Retired::Superseded { by: number });
                }
                if let Some(other) = while_open.and_then(|id| self.sessions.get_mut(id)) {
                    other.left_open_item = Some(number);
                }
                let (session, retired) = (writer, None);
                self.statements.push(Statement {
                    number,
                    kind,
                    text,
                    session,
                    evidence,
                    rationale,
                    retired,
                });
            }
            Event::Superseded { statement, by, .. } => {
                self.retire(statement, Retired::Superseded { by })
            }
            Event::Withdrawn { statement, reason, .. } => {
                self.retire(statement, Retired::Withdrawn { reason })
            }
            Event::Reaffirmed { statement, evidence, .. } => {
                if let Some(statement) = self.statements.get_mut(statement.index()) {
                    statement.evidence = evidence;
                }
            }
            Event::Committed { commit, subject, .. } => self.commit = Some((commit, subject)),
            Event::Guided { text, .. } => {
                self.guidance_given += 1;
                self.guidance.push_back((time, text));
                if self.guidance.len() > GUIDANCE_KEPT {
                    self.guidance.pop_front();
                }
            }
            Event::SessionMoved { .. }
            | Event::Heartbeat { .. }
            | Event::SessionNoted { .. }
            | Event::CheckpointCreated { .. } => (),
        }
    }

    /// Gives the pass on which a keeper completed the Task a proof, if it came with none.
    fn assume_unconfirmed(&mut self, pass: EvidenceNumber) {
        let Some(pass) = self.evidence.get(pass) else { return };
        if !self.proved.as_ref().is_some_and(|proof| proof.is_of(&pass.content)) {
            self.proved = Some(Proof {
                level: ProofLevel::Unconfirmed,
                content: pass.content.clone(),
                content_after: pass.content_after.clone(),
                commit: None,
                reason: Some(NEVER_CONFIRMED.into()),
                test_changes: None,
                lent: Vec::new(),
                new_tests: None,
            });
        }
    }

    fn retire(&mut self, number: StatementNumber, how: Retired) {
        if let Some(statement) = self.statements.get_mut(number.index()) {
            statement.retired.get_or_insert(how);
        }
    }
}

/// An event that passed verification, but that this build does not know.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("event {position} of the Task was written by a newer Baton")]
pub struct Unreadable {
    pub position: u64,
}

impl Hinted for Unreadable {
    fn hint(&self) -> Option<String> {
        Some("upgrade Baton; the Task was left untouched".into())
    }
}

/// Verifies and folds records as they are read, and keeps none.
pub struct Loader {
    chain: Chain,
    task: Task,
    unreadable: Option<Unreadable>,
    /// The commands in which there was nothing to mask, with the number of secrets known then.
    clean_commands: HashMap<Vec<String>, usize>,
}

impl Loader {
    pub fn new(stream: StreamId) -> Self {
        Self {
            chain: Chain::new(stream),
            task: Task::default(),
            unreadable: None,
            clean_commands: HashMap::new(),
        }
    }

    /// Verifies and applies one record. It goes on past a break, since a Session with no line in
    /// the Pack would read as ended.
    pub fn follow(&mut self, record: &Record<'_>) {
        if self.task.broken.is_none() {
            self.task.broken = self.chain.follow(record).err();
        }
        match decode::event(record.body) {
            Some(event) if record.version <= EVENT_VERSION => self.apply(record.time, event),
            _ => _ = self.unreadable.get_or_insert(Unreadable { position: record.position }),
        }
    }

    fn apply(&mut self, time: Timestamp, mut event: Event) {
        let secrets = &mut self.task.secrets;
        let Event::EvidenceRecorded { observed, .. } = &mut event else {
            event.mask(secrets);
            return self.task.apply(time, event);
        };
        // The fold keeps no output, so that need not be searched. Nor need a command that is run again.
        observed.outcome.tail.clear();
        let command = &observed.invocation.command;
        if self.clean_commands.get(command) != Some(&secrets.count()) {
            let command = command.clone();
            event.mask(secrets);
            if matches!(&event, Event::EvidenceRecorded { observed, .. } if observed.invocation.command == command)
            {
                self.clean_commands.insert(command, secrets.count());
            }
        }
        self.task.apply(time, event);
    }

    pub fn finish(mut self, stored: Head) -> Result<Task, Unreadable> {
        let emptied = (self.chain.head().position == 0).then_some(Break::Missing { position: 1 });
        self.task.broken = self.task.broken.or(emptied).or(self.chain.finish(stored).err());
        self.task.head = stored;
        match self.unreadable {
            Some(unreadable) if self.task.broken.is_none() => Err(unreadable),
            _ => Ok(self.task),
        }
    }
}
