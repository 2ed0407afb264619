//! The unattended takeover rule: when a reader may end another's open Session as abandoned.

use std::fmt;

use jiff::Timestamp;

use super::{Agent, Session, SessionNumber, Sessions};
use crate::ids::SessionId;

/// A Session silent for longer than this looks gone.
const SILENCE_SECONDS: i64 = 15 * 60;

/// Why a Session looks gone.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum GoneReason {
    Silent,
    DispatcherEnded(SessionNumber),
    OperatorSaid,
}

impl fmt::Display for GoneReason {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Silent => f.write_str("its last write is more than 15 minutes old"),
            Self::DispatcherEnded(number) => write!(f, "its dispatcher, {number}, has ended"),
            Self::OperatorSaid => f.write_str("the operator says that the previous run is gone"),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Conditions {
    /// Condition (a): the Session's agent is not the reader.
    pub other_agent: bool,
    /// Condition (b): why the Session looks gone, if it does.
    pub gone: Option<GoneReason>,
    /// It has been silent for long enough, but is that of a run whose keeper is alive.
    pub silent_but_alive: bool,
    /// Condition (c): the Session is not the reader's parent.
    pub not_parent: bool,
}

impl Conditions {
    /// `supervised` are the Sessions whose run has a live keeper. Their silence only shows that the
    /// clock has jumped, as after a suspend.
    pub fn of(
        session: &Session,
        among: &Sessions,
        reader: &Agent,
        now: Timestamp,
        supervised: &[SessionId],
        operator_says_gone: bool,
    ) -> Self {
        // Whole seconds, so that a reader who works from the printed times comes to the same answer.
        let silent = now.as_second() - session.last_write.as_second() > SILENCE_SECONDS;
        let is_alive = supervised.contains(&session.id);
        let dispatcher = session.agent.parent.and_then(|parent| among.get(parent));
        let ended = dispatcher.filter(|dispatcher| !dispatcher.is_open());
        Self {
            other_agent: session.agent.name != reader.name,
            silent_but_alive: silent && is_alive,
            gone: ((silent && !is_alive).then_some(GoneReason::Silent))
                .or(ended.map(|dispatcher| GoneReason::DispatcherEnded(dispatcher.number)))
                .or(operator_says_gone.then_some(GoneReason::OperatorSaid)),
            not_parent: reader.parent != Some(session.id),
        }
    }

    /// Why the Session is to be ended, where all three hold.
    pub fn verdict(self) -> Option<GoneReason> {
        self.gone.filter(|_| self.other_agent && self.not_parent)
    }
}

impl fmt::Display for Conditions {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self.other_agent {
            true => "(a) holds; ",
            false => "(a) does not hold, as its name is the same as yours or neither has one; ",
        })?;
        match self.gone {
            Some(gone) => write!(f, "(b) holds, as {gone}; ")?,
            None if self.silent_but_alive => {
                f.write_str(
                    "(b) does not hold despite its last write, as its run's keeper is alive; ",
                )?;
            }
            None => f.write_str("(b) does not hold by the ledger; ")?,
        }
        f.write_str(match self.not_parent {
            true => "(c) holds",
            false => "(c) does not hold, as it is your parent",
        })
    }
}

/// The open item for a Session that is left open.
pub fn left_open_item(session: impl fmt::Display) -> String {
    format!("another Session ({session}) may still be working, not ended")
}

/// Parses the text of [`left_open_item`], and returns the Session that it names.
pub fn left_open_session(text: &str) -> Option<SessionNumber> {
    let number = text.split_once('(')?.1.split_once(')')?.0.parse().ok()?;
    let bare = text.trim_matches(['「', '」', '.', ' ']);
    bare.eq_ignore_ascii_case(&left_open_item(number)).then_some(number)
}
