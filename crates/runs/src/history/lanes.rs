//! Who had the work when.

use baton_core::ids::{CommitId, EngineId};
use baton_core::run::{Event, Holder, Run, State};
use baton_ledger::LoggedEvent;
use jiff::Timestamp;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Lane {
    Agent,
    Person,
    /// Nobody is at work: the run is in the inbox, paused, or has ended for the time being.
    Waiting,
}

/// A time in one lane and one state.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Span {
    pub lane: Lane,
    pub state: State,
    pub began: Timestamp,
    /// `None` while it lasts.
    pub ended: Option<Timestamp>,
    /// The index of the stretch that it is part of.
    pub stretch: usize,
}

/// From one change of hands to the next, with all waits in between.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct HolderPeriod {
    pub holder: Holder,
    pub engine: EngineId,
    pub began: Timestamp,
    /// `None` in a plain folder.
    pub from: Option<CommitId>,
    /// `None` there too, and for the last stretch.
    pub to: Option<CommitId>,
    /// An update was merged in, so not all of its changes are the holder's.
    pub was_updated: bool,
}

#[derive(Clone, Debug, Default)]
pub struct Lanes {
    spans: Vec<Span>,
    pub stretches: Vec<HolderPeriod>,
}

impl Lanes {
    /// The engines that have had the work, in the order of their first turns.
    pub fn engines(&self) -> Vec<EngineId> {
        let mut engines = Vec::new();
        for stretch in &self.stretches {
            if !engines.contains(&stretch.engine) {
                engines.push(stretch.engine);
            }
        }
        engines
    }

    /// In order and without gaps, up to the run's end if it has one.
    pub fn spans(&self) -> &[Span] {
        let last = self.spans.iter().rposition(|span| !span.state.has_ended());
        &self.spans[..last.map_or(0, |last| last + 1)]
    }

    pub(super) fn follow(&mut self, LoggedEvent { record, event, run }: &LoggedEvent<'_>) {
        let (time, state) = (record.time, run.state());
        // An ended run has a holder only while its pane is left to the person.
        let held = !state.has_ended() || (run.status.released && run.conversation.engine.is_some());
        let changed = self
            .stretches
            .last()
            .is_none_or(|last| (last.holder, last.engine) != (run.holder(), run.engine));
        if held && (changed || matches!(event, Event::AgentReplaced { .. })) {
            let from = run.work.last_commit.clone();
            if let Some(last) = self.stretches.last_mut() {
                last.to.clone_from(&from);
            }
            let holder = run.holder();
            self.stretches.push(HolderPeriod {
                holder,
                engine: run.engine,
                began: time,
                from,
                to: None,
                was_updated: false,
            });
        }
        if let (Event::Updated(_), Some(last)) = (event, self.stretches.last_mut()) {
            last.was_updated = true;
        }
        let (lane, stretch) = (lane(run), self.stretches.len().saturating_sub(1));
        if let Some(last) = self.spans.last_mut() {
            if (last.lane, last.state, last.stretch) == (lane, state, stretch) {
                return;
            }
            last.ended = Some(time);
        }
        if state != State::Queued {
            self.spans.push(Span { lane, state, began: time, ended: None, stretch });
        }
    }
}

fn lane(run: &Run) -> Lane {
    match (run.state(), run.conversation.turn) {
        (State::Running, Holder::Agent) => Lane::Agent,
        (State::Running, Holder::Person) | (State::TakenOver, _) => Lane::Person,
        _ => Lane::Waiting,
    }
}
