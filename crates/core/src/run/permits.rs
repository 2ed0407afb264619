//! Which state of a run allows which of the person's orders.

use super::wire::Order;
use super::{Ending, Event, MessageKind, Mode, Phase, QueuedFor, Run};
use crate::failure::Failure;
use crate::launch::TerminalKind;

impl Run {
    /// Whether the run's state allows the order.
    pub fn permits(&self, order: &Order) -> Result<(), Failure> {
        use Ending::{Aborted, Completed};
        use Phase::{Ended, Live, Paused, Queued, TakenOver};

        if let Some(queued) = &self.queued {
            self.permits_before_start(order, queued.waits_for)?;
        }
        let id = self.spec.id;
        let attended = self.spec.mode == Mode::Attended;
        let over = matches!(self.status.phase, Ended(Completed | Aborted));
        let hint = match (order, self.status.phase) {
            (Order::Start(_) | Order::Queue { .. }, Queued) => return Ok(()),
            (Order::Launch | Order::GiveUp { .. } | Order::Requeue, _) if self.queued.is_some() => {
                return Ok(());
            }
            (
                Order::Start(_)
                | Order::Queue { .. }
                | Order::Launch
                | Order::GiveUp { .. }
                | Order::Requeue,
                _,
            )
            | (Order::Switch(_), Queued) => {
                format!("`lk show {id}` describes it")
            }

            (Order::Record(events), _) if !events.iter().all(Event::is_external) => {
                return Err(Failure::new("only the keeper itself records such an event"));
            }
            // The person may have stepped in since the pull request was read.
            (Order::Wake { .. }, Ended(ending)) if ending != Aborted && !attended => return Ok(()),
            (Order::Wake { .. }, _) => "its pull request waits for it".into(),

            (Order::Withdraw { message }, _) if self.withdrawable(*message).is_empty() => {
                let failure = Failure::new(format!("{id} has no unread guidance to withdraw"));
                return Err(failure.hint(format!("`lk logs {id}` shows what its agent has read")));
            }
            (Order::Steer { .. }, _) if attended => {
                let failure = Failure::new(format!("{id} is attended, so it takes no `steer`"));
                return Err(failure.hint(format!("type in its pane; `lk show {id}` names it")));
            }
            (Order::Finish, _) if !attended => {
                let failure =
                    Failure::new(format!("{id} is headless; `finish` is for attended runs"));
                return Err(
                    failure.hint(format!("`lk abort {id}` ends it; `lk pause {id}` pauses it"))
                );
            }
            (Order::Resume { until: Some(_), .. }, _) if attended => {
                return Err(Failure::new(format!("{id} is attended, so it takes no check")));
            }
            (Order::Switch(switch), _) if switch.engine == self.engine => {
                let failure = Failure::new(format!("{id} already uses {}", self.engine));
                return Err(failure.hint(format!(
                    "`lk resume {id}` lets a run go on with its own engine, also with another model"
                )));
            }
            (Order::Resume { model, .. }, Live) if !model.is_default() => {
                format!("its model and effort change when it is resumed: `lk pause {id}` first")
            }
            (Order::Resume { until: Some(_), .. }, Live | Ended(_)) => return Ok(()),
            (Order::Check | Order::CheckCommit(_), _) if self.goal.is_none() => {
                let failure = Failure::new(format!("{id} has no check"));
                return Err(failure.hint(format!("`lk resume {id} --until CMD` gives it one")));
            }
            (Order::CheckCommit(_), _) if self.spec.worktree.is_none() => {
                return Err(Failure::new(format!("{id} works in a plain folder, with no commits")));
            }
            (Order::CheckCommit(_), Queued | Live | Paused | TakenOver) => {
                format!("its check runs on another commit once it has ended: `lk wait {id}`")
            }
            (Order::Steer { .. } | Order::Resume { prompt: None, .. }, _) if over => {
                format!("`lk resume {id} -p PROMPT` gives it a follow-up")
            }
            (Order::Abort | Order::Replace, _) if over => "there is nothing to abort".into(),

            (Order::Resume { .. }, Live) if attended => "type in its pane".into(),
            (Order::Resume { .. }, Live) => format!("`lk steer {id} TEXT` gives it guidance"),
            (
                Order::Resume { .. }
                | Order::Pause
                | Order::Finish
                | Order::Update(_)
                | Order::Switch(_),
                TakenOver,
            ) => {
                format!("`lk hand-back {id}` returns it to the agent; `lk abort {id}` ends it")
            }
            (Order::Pause, Paused) if self.status.resume_at.is_some() => return Ok(()),
            (Order::Pause, Queued | Paused | Ended(_)) | (Order::Finish, Queued | Ended(_)) => {
                format!("`lk resume {id}` lets it go on")
            }
            (Order::Update(_), Ended(_)) if self.conversation.engine.is_some() => {
                "close its pane first".into()
            }
            (Order::HandBack { .. }, phase) if phase != TakenOver => {
                format!("only a run that you took over can be handed back: `lk take-over {id}`")
            }
            (Order::TakeOver { .. }, TakenOver) => return self.one_driver(),
            _ => return Ok(()),
        };
        Err(Failure::new(format!("{id} is {}", self.state())).hint(hint))
    }

    /// Names what is allowed, so that no new order can start a run that has to wait.
    fn permits_before_start(&self, order: &Order, waits_for: QueuedFor) -> Result<(), Failure> {
        let is_cleared = waits_for != QueuedFor::Approval;
        let is_allowed = match order {
            Order::Recover | Order::Answer { .. } | Order::Abort | Order::Replace => true,
            Order::Steer { .. } | Order::Withdraw { .. } => self.status.phase == Phase::Queued,
            Order::Launch | Order::GiveUp { .. } => {
                is_cleared && self.status.phase == Phase::Queued
            }
            Order::Requeue => is_cleared && self.status.phase == Phase::Ended(Ending::Failed),
            _ => false,
        };
        if is_allowed { Ok(()) } else { self.require_started() }
    }

    /// Fails for a run that was queued and has never started.
    pub fn require_started(&self) -> Result<(), Failure> {
        let Some(queued) = &self.queued else { return Ok(()) };
        let (id, reason) = (self.spec.id, self.status.reason.as_deref().unwrap_or_default());
        let hint = match (self.status.phase, queued.waits_for) {
            (Phase::Queued, QueuedFor::Approval) => "`lk inbox` has the approval".into(),
            (Phase::Queued, QueuedFor::Room) => format!("`lk resume {id}` starts it now"),
            (Phase::Queued, QueuedFor::Run(_)) => {
                format!("`lk wait {id}` waits for it; `lk abort {id}` cancels it")
            }
            (Phase::Ended(Ending::Failed), _) => format!("`lk resume {id}` tries again"),
            _ => "it never will; `lk run` starts a new run".into(),
        };
        let problem = format!("{id} is {}, and has not started: {reason}", self.state());
        Err(Failure::new(problem).hint(hint))
    }

    /// The positions of the messages that the person can take back: `only` that one, or all.
    pub fn withdrawable(&self, only: Option<u64>) -> Vec<u64> {
        let is_allowed = |kind| match kind {
            MessageKind::Guidance => true,
            // A live run is at work for its follow-up, and would be left with nothing to do.
            MessageKind::FollowUp => self.status.phase != Phase::Live,
            _ => false,
        };
        let unread = self.messages.unread_guidance().filter(|(_, it)| is_allowed(it.kind));
        unread
            .map(|(position, _)| position)
            .filter(|it| only.is_none_or(|only| only == *it))
            .collect()
    }

    fn one_driver(&self) -> Result<(), Failure> {
        let id = self.spec.id;
        let place = match self.conversation.engine.as_ref().map(|open| &open.terminal_kind) {
            None => return Ok(()),
            Some(TerminalKind::Pane(pane)) => format!("pane {}", pane.id),
            Some(_) => "another terminal".into(),
        };
        Err(Failure::new(format!("{id} is already taken over, and open in {place}"))
            .hint(format!("go on there (`lk show {id}` says how), or run `lk hand-back {id}`")))
    }
}
