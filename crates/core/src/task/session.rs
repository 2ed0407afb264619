//! A Task's Sessions, and which of them is the caller's.

use std::collections::HashMap;
use std::fmt;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::{Agent, Caller, Client, SessionNumber, SessionRef, StatementNumber};
use crate::ids::SessionId;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Session {
    pub number: SessionNumber,
    pub id: SessionId,
    pub agent: Agent,
    pub client: Client,
    pub given_name: Option<String>,
    /// Whether it shares its parent's client, so that a call has to name it.
    pub nested: bool,
    pub began: Timestamp,
    pub last_write: Timestamp,
    pub has_checkpoint: bool,
    /// The open item that says that it may still be working.
    pub left_open_item: Option<StatementNumber>,
    /// What a run's agent said at `end`.
    pub note: Option<String>,
    pub ending: Option<Ending>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Ending {
    pub time: Timestamp,
    /// The ending's place among the Task's events, since two endings can have the same time.
    pub order: u64,
    pub abandoned: bool,
    pub reason: Option<String>,
    pub by: EndedBy,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(tag = "who", rename_all = "snake_case")]
pub enum EndedBy {
    Itself,
    /// Its client quit.
    Client,
    Keeper,
    Agent {
        agent: Agent,
        session: Option<SessionId>,
    },
}

impl fmt::Display for EndedBy {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Itself => f.write_str("its own agent"),
            Self::Client => f.write_str("its client's exit"),
            Self::Keeper => f.write_str("its run's keeper"),
            Self::Agent { agent, .. } => agent.fmt(f),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum SessionState {
    Open,
    Ended,
    Abandoned,
}

impl Session {
    pub fn is_open(&self) -> bool {
        self.ending.is_none()
    }

    pub fn state(&self) -> SessionState {
        match &self.ending {
            None => SessionState::Open,
            Some(ending) if ending.abandoned => SessionState::Abandoned,
            Some(_) => SessionState::Ended,
        }
    }

    fn matches_caller(&self, caller: &Caller) -> bool {
        let name = &self.agent.name;
        match (caller.session, &caller.declared_name, &caller.given.name) {
            (Some(SessionRef::Number(number)), ..) => self.number == number,
            (Some(SessionRef::Id(id)), ..) => self.id == id,
            (None, declared @ Some(_), _) => name == declared,
            (None, None, given @ Some(_)) if name == given => true,
            (None, None, given) => {
                !self.nested && (given.is_none() || name.is_none() || *given == self.given_name)
            }
        }
    }
}

#[derive(Clone, Debug, Default)]
pub struct Sessions {
    all: Vec<Session>,
    by_id: HashMap<SessionId, SessionNumber>,
}

impl Sessions {
    pub fn all(&self) -> &[Session] {
        &self.all
    }

    pub fn open(&self) -> impl Iterator<Item = &Session> {
        self.all.iter().filter(|session| session.is_open())
    }

    /// Lists the ended Sessions, the last to end first.
    pub fn ended(&self) -> Vec<&Session> {
        let mut ended: Vec<_> = self.all.iter().filter(|session| !session.is_open()).collect();
        ended.sort_by_key(|session| std::cmp::Reverse(session.ending.as_ref().map(|e| e.order)));
        ended
    }

    pub fn get(&self, id: SessionId) -> Option<&Session> {
        self.all.get(self.by_id.get(&id)?.index())
    }

    pub fn find(&self, named: SessionRef) -> Option<&Session> {
        match named {
            SessionRef::Number(number) => self.all.get(number.index()),
            SessionRef::Id(id) => self.get(id),
        }
    }

    /// The caller's Session: its open one, else the last that it had.
    pub fn of(&self, caller: &Caller) -> Option<&Session> {
        self.all
            .iter()
            .filter(|session| session.client.is(&caller.client) && session.matches_caller(caller))
            .max_by_key(|s| (s.is_open(), s.client.same_process(&caller.client), s.number))
    }

    pub(super) fn get_mut(&mut self, id: SessionId) -> Option<&mut Session> {
        self.all.get_mut(self.by_id.get(&id)?.index())
    }

    pub(super) fn begin(
        &mut self,
        id: SessionId,
        agent: Agent,
        client: Client,
        given_name: Option<String>,
        time: Timestamp,
    ) {
        let number = SessionNumber::after(&self.all);
        let parent = agent.parent.and_then(|parent| self.get(parent));
        let nested = parent.is_some_and(|parent| parent.is_open() && parent.client.is(&client));
        self.by_id.insert(id, number);
        self.all.push(Session {
            number,
            id,
            agent,
            client,
            given_name,
            nested,
            began: time,
            last_write: time,
            has_checkpoint: false,
            left_open_item: None,
            note: None,
            ending: None,
        });
    }
}
