//! Everything that happens because time passes: budgets, stalls, idleness and the heartbeat.

use std::time::Duration;

use jiff::Timestamp;

use super::{EngineState, Machine, Now, Terminal};
use crate::run::{BudgetKey, Change, Ending, Event, Mode, NoteCause, Phase, Usage};
use crate::text;

/// How often a run writes to its Task. After 15 silent minutes the takeover rule takes it for gone.
const HEARTBEAT: Duration = Duration::from_secs(5 * 60);

/// The steady clock stands while the machine sleeps, so the wall clock is read this often.
const WALL_CHECK: Duration = Duration::from_secs(60);

/// A tool call may rightly be silent for this many stall timeouts.
const CALL_TIMEOUTS: u32 = 4;

impl Machine {
    /// All that the run has used, if nothing has changed since the last input.
    pub fn usage_at(&self, now: Duration) -> Usage {
        let mut usage = self.run.usage;
        usage += self.clock.unrecorded;
        usage.active_ms += self.worked_until(now);
        usage
    }

    pub(super) fn usage(&self) -> Usage {
        self.usage_at(self.clock.now)
    }

    fn worked_until(&self, now: Duration) -> u64 {
        let passed = now.as_millis().saturating_sub(self.clock.now.as_millis());
        if self.run.is_working() { passed as u64 } else { 0 }
    }

    /// When the machine next needs [`super::Input::Tick`].
    pub fn deadline(&self) -> Option<Duration> {
        let terminal = match self.terminal {
            Terminal::Awaited { until } => Some(until),
            Terminal::None | Terminal::Open(_) => None,
        };
        let time_left = self.run.budget.left(BudgetKey::Time, &self.usage());
        let out_of_time = time_left
            .filter(|_| self.run.is_working())
            .map(|left| self.clock.now.saturating_add(Duration::from_millis(left)));
        let by_wall_clock = self.wakes_at().into_iter().chain(self.run.inbox.next_expiry()).min();
        let waking = by_wall_clock.map(|at| {
            let left = at.duration_since(self.clock.wall).try_into().unwrap_or_default();
            self.clock.now + WALL_CHECK.min(left)
        });
        [terminal, out_of_time, self.completes_at(), self.idle_at(), self.next_heartbeat()]
            .into_iter()
            .chain([self.gate_deadline(), self.results_deadline()])
            .chain([waking, self.stalls_at(), self.next_cancel(), self.clock.not_before])
            .flatten()
            .min()
    }

    /// A parked run wakes only once it is at rest.
    fn wakes_at(&self) -> Option<Timestamp> {
        let is_at_rest = self.run.status.change.is_none() && self.active_order.is_none();
        self.run.status.resume_at.filter(|_| is_at_rest)
    }

    fn completes_at(&self) -> Option<Duration> {
        self.engine.as_ref()?.completes_at.filter(|_| self.run.is_working())
    }

    fn idle_at(&self) -> Option<Duration> {
        let idles =
            self.run.spec.mode == Mode::Attended && self.is_steady() && !self.run.is_working();
        let timeout =
            self.engine_settings.idle_timeout.filter(|_| idles && self.engine.is_some())?;
        Some(self.clock.last_activity.saturating_add(timeout))
    }

    fn stalls_at(&self) -> Option<Duration> {
        let engine =
            self.engine.as_ref().filter(|_| self.run.recovers() && self.run.is_working())?;
        let expected = engine.state != EngineState::Stopping && engine.completes_at.is_none();
        let timeout = self.engine_settings.stall_timeout.filter(|_| expected)?;
        let timeout =
            timeout.saturating_mul(if engine.calls.is_empty() { 1 } else { CALL_TIMEOUTS });
        Some(self.clock.last_activity.saturating_add(timeout))
    }

    fn next_heartbeat(&self) -> Option<Duration> {
        let held = matches!(self.run.status.phase, Phase::Live | Phase::TakenOver);
        held.then(|| self.clock.last_heartbeat + HEARTBEAT)
    }

    pub(super) fn pass_time(&mut self, now: Now) {
        self.clock.unrecorded.active_ms += self.worked_until(now.steady);
        (self.clock.now, self.clock.wall) = (now.steady, now.wall);
        self.clock.not_before.take_if(|time| *time <= now.steady);
    }

    pub(super) fn check_clock(&mut self) {
        let now = self.clock.now;
        let due = |time: Option<Duration>| time.is_some_and(|time| time <= now);
        // Others measure silence by the wall clock, which alone goes on during a suspend.
        let has_jumped = self.clock.wall >= self.clock.last_heartbeat_wall + HEARTBEAT;
        if self.next_heartbeat().is_some_and(|time| time <= now || has_jumped) {
            (self.clock.last_heartbeat, self.clock.last_heartbeat_wall) = (now, self.clock.wall);
            self.record(Event::KeeperAlive);
        }
        if due(self.gate_deadline()) {
            self.gate_overdue();
        }
        self.settle_overdue_calls();
        // Steps run out at the gate, so that the last allowed one can finish.
        let spent = self
            .run
            .budget
            .spent(&[BudgetKey::Time, BudgetKey::Tokens, BudgetKey::Cost], &self.usage());
        if due(self.completes_at()) || (spent.is_some() && self.completes_at().is_some()) {
            let done = Change::end(Ending::Completed, "the agent finished");
            self.request(if self.run.goal.is_some() { Change::Check } else { done });
        } else if let Some(key) = spent.filter(|_| self.run.is_working()) {
            self.out_of_budget(key);
        } else if due(self.stalls_at()) {
            let silence = text::duration(now - self.clock.last_activity);
            self.restart(format!("the engine stalled for {silence}"), false);
        } else if self.wakes_at().is_some_and(|at| at <= self.clock.wall) {
            self.wake();
        } else if due(self.idle_at()) {
            let idle = text::duration(self.engine_settings.idle_timeout.unwrap_or_default());
            let (id, reason) = (self.run.spec.id, format!("it was idle for {idle}"));
            self.note_about(
                NoteCause::Stopped,
                format!("The run has ended: {reason}. `lk resume {id}` continues it."),
            );
            self.release(&reason, Ending::Interrupted);
        }
    }

    pub(super) fn out_of_budget(&mut self, key: BudgetKey) {
        let limit = key.words(self.run.budget.limit(key).unwrap_or_default());
        let reason = format!("its {key} budget of {limit} is used up");
        self.note_about(
            NoteCause::Stopped,
            format!("The run has stopped: {reason}; {}.", self.how_to_raise(key)),
        );
        self.request(Change::end(Ending::Interrupted, reason));
    }

    pub(super) fn how_to_raise(&self, key: BudgetKey) -> String {
        let double = self.run.budget.doubled(key);
        format!("`lk resume {} --budget {key}={double}` raises it", self.run.spec.id)
    }
}
