//! Who had the work when.

use baton_core::ids::{CommitId, EngineId};
use baton_core::run::{Event, Holder, Run, State};
use baton_ledger::LoggedEvent;
use jiff::Timestamp;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Lane {
    Agent,
    /// Also a pause or an ending in which the person made edits.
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
    /// The run's last commit before the event.
    last_commit: Option<CommitId>,
    /// The last stretch is of edits that the person made without taking the run over.
    follows_edits: bool,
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
        // Until then, its base may change.
        if state == State::Queued || run.queued.is_some() {
            return;
        }
        self.follow_holder(event, run, time);
        self.last_commit.clone_from(&run.work.last_commit);
        if let (Event::Updated(_), Some(last)) = (event, self.stretches.last_mut()) {
            last.was_updated = true;
        }
        let (lane, stretch) = (lane(run), self.stretches.len().saturating_sub(1));
        if let Some(last) = self.spans.last_mut() {
            // A stop in which the person made edits stays in their lane.
            let is_same_lane = last.lane == lane || self.follows_edits && lane == Lane::Waiting;
            if is_same_lane && (last.state, last.stretch) == (state, stretch) {
                return;
            }
            last.ended = Some(time);
        }
        self.spans.push(Span { lane, state, began: time, ended: None, stretch });
    }

    fn follow_holder(&mut self, event: &Event, run: &Run, time: Timestamp) {
        if let Event::Committed { by, .. } = event
            && self.stretches.last().is_some_and(|last| last.holder != *by)
        {
            let began = if *by == Holder::Person { self.claim_last_stop() } else { None };
            self.begin_stretch(*by, run, began.unwrap_or(time), self.last_commit.clone());
            self.follows_edits = *by == Holder::Person;
        }
        let last = self.stretches.last().map(|last| (last.holder, last.engine));
        // An ended run has a holder only while its pane is left to the person.
        let held =
            !run.state().has_ended() || (run.status.released && run.conversation.engine.is_some());
        let has_changed = last != Some((run.holder(), run.engine));
        self.follows_edits &= run.holder() == Holder::Agent;
        let is_due = !self.follows_edits || lane(run) == Lane::Agent;
        if held && is_due && (has_changed || matches!(event, Event::AgentReplaced { .. })) {
            self.begin_stretch(run.holder(), run, time, run.work.last_commit.clone());
            self.follows_edits = false;
        }
    }

    fn begin_stretch(
        &mut self,
        holder: Holder,
        run: &Run,
        began: Timestamp,
        from: Option<CommitId>,
    ) {
        if let Some(last) = self.stretches.last_mut() {
            last.to.clone_from(&from);
        }
        let engine = run.engine;
        self.stretches.push(HolderPeriod {
            holder,
            engine,
            began,
            from,
            to: None,
            was_updated: false,
        });
    }

    /// Gives the next stretch the turn or the stop in which the person has made their edits, and
    /// returns when that began.
    fn claim_last_stop(&mut self) -> Option<Timestamp> {
        let is_stop = |span: &&mut Span| span.lane != Lane::Agent && span.state != State::Waiting;
        let span = self.spans.iter_mut().rfind(is_stop)?;
        (span.lane, span.stretch) = (Lane::Person, self.stretches.len());
        Some(span.began)
    }
}

fn lane(run: &Run) -> Lane {
    match (run.state(), run.conversation.turn) {
        (State::Running, Holder::Agent) => Lane::Agent,
        (State::Running, Holder::Person) | (State::TakenOver, _) => Lane::Person,
        _ => Lane::Waiting,
    }
}
