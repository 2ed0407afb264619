//! Giving a run's keeper an order, and seeing it through.

use std::time::{Duration, Instant};

use baton_core::failure::Failure;
use baton_core::ids::RunId;
use baton_core::launch::TerminalKind;
use baton_core::run::wire::{Order, Reply};
use baton_core::run::{Mode, PROMPT_LIMIT, Run, Spec, Summary};
use baton_keeper::control::{self, Exchange};
use baton_ledger::RunFilter;

use crate::Runs;
use crate::folder::Turn;
use crate::placement::Placement;

/// How long a command waits for a keeper that has nothing left to do to be gone.
const LEAVING: Duration = Duration::from_millis(500);

/// How long it waits for a checkpoint commit before it says so. Stopping an engine takes less.
const SLOW: Duration = Duration::from_secs(5);

/// How long it waits for a team's server to hear of its order.
const PAYING: Duration = Duration::from_secs(5);

/// How an order has left its run.
#[derive(Clone, Debug)]
pub struct Outcome {
    pub run: Run,
    /// The conversation ran in the caller's terminal, and has left it again.
    pub was_here: bool,
    /// The command that reaches the run's pane, if that may not be in view.
    pub directions: Option<String>,
}

impl Runs {
    pub fn pause(&mut self, id: RunId) -> Result<Outcome, Failure> {
        self.order(id, Order::Pause)
    }

    pub fn finish(&mut self, id: RunId) -> Result<Outcome, Failure> {
        self.order(id, Order::Finish)
    }

    pub fn replace(&mut self, id: RunId) -> Result<Outcome, Failure> {
        self.order(id, Order::Replace)
    }

    pub fn abort(&mut self, id: RunId) -> Result<Outcome, Failure> {
        self.order(id, Order::Abort)
    }

    pub fn steer(&mut self, id: RunId, text: String) -> Result<Outcome, Failure> {
        check_text("guidance", &text)?;
        self.order(id, Order::Steer { text })
    }

    /// `settings` are `KEY=VALUE`, over the run's budget.
    pub fn resume(
        &mut self,
        id: RunId,
        prompt: Option<String>,
        settings: &[String],
    ) -> Result<Outcome, Failure> {
        prompt.iter().try_for_each(|prompt| check_text("prompt", prompt))?;
        let budget = baton_config::with_limits(self.read(id)?.budget, settings)?;
        self.order(id, Order::Resume { prompt, budget })
    }

    pub fn take_over(&mut self, id: RunId, here: bool) -> Result<Outcome, Failure> {
        self.order(id, Order::TakeOver { here })
    }

    pub fn hand_back(&mut self, id: RunId, summary: Option<String>) -> Result<Outcome, Failure> {
        let summary = summary.filter(|summary| !summary.trim().is_empty());
        summary.iter().try_for_each(|summary| check_text("summary", summary))?;
        self.order(id, Order::HandBack { summary })
    }

    pub(crate) fn order(&mut self, id: RunId, order: Order) -> Result<Outcome, Failure> {
        let run = self.read(id)?;
        let has_no_terminal = run
            .conversation
            .engine
            .as_ref()
            .is_none_or(|engine| engine.terminal_kind == TerminalKind::Headless);
        let (needs_terminal, enters_folder) = match order {
            Order::TakeOver { here } => (here || has_no_terminal, true),
            Order::Resume { .. } => (run.spec.mode == Mode::Attended && has_no_terminal, true),
            Order::HandBack { .. } => (run.spec.mode == Mode::Attended && has_no_terminal, false),
            _ => (false, false),
        };
        // Better to hear now that there is no terminal than after the agent was stopped.
        if needs_terminal {
            self.placement(self.mux(&run.spec.project), order == Order::TakeOver { here: true })?;
        }
        let turn =
            enters_folder.then(|| self.claim_folder(&run.spec.project, Some(id))).transpose()?;
        self.send(&run.spec, order, turn.unwrap_or_default())
    }

    pub(crate) fn send(
        &mut self,
        spec: &Spec,
        order: Order,
        turn: Turn,
    ) -> Result<Outcome, Failure> {
        let (id, here) = (spec.id, order == Order::TakeOver { here: true });
        let is_answer = matches!(order, Order::Answer { .. });
        let mut exchange = Exchange::begin(id, self.home.run(id), order, &self.env)?;
        let (mut turn, mut opened) = (Some(turn), None);
        let was_here =
            |opened: &Option<(Placement, _)>| matches!(opened, Some((Placement::Here, _)));
        loop {
            match self.next_reply(id, &mut exchange)? {
                Reply::Created => self.audience.created(id),
                // The launcher has shown these in this terminal.
                Reply::Said(_) | Reply::Warned(_) if was_here(&opened) => {}
                Reply::Said(words) => self.audience.say(&words),
                Reply::Warned(words) => self.audience.warn(&words),
                Reply::NeedTerminal => {
                    drop(turn.take());
                    let placement = self.placement(self.mux(&spec.project), here)?;
                    let directions = self.bring_terminal(spec, &placement)?;
                    opened = Some((placement, directions));
                }
                Reply::Refused(failure) => return Err(failure),
                Reply::Done => break,
            }
        }
        let (mut run, began) = (self.read(id)?, Instant::now());
        while run.outbox.is_flushing() && !is_answer && began.elapsed() < PAYING {
            std::thread::sleep(Duration::from_millis(20));
            run = self.read(id)?;
        }
        self.see_keeper_off(&run);
        let was_here = was_here(&opened);
        let directions = opened.map_or_else(|| self.directions(&run), |(_, directions)| directions);
        Ok(Outcome { run, was_here, directions })
    }

    fn next_reply(&mut self, id: RunId, exchange: &mut Exchange) -> Result<Reply, Failure> {
        if exchange.stays_silent(SLOW) && self.read(id).is_ok_and(|run| run.status.change.is_some())
        {
            self.audience.say(&format!(
                "Still saving the work of {id}: large files or a slow git filter take time. \
                 Ctrl-C only stops the waiting."
            ));
        }
        exchange.reply()
    }

    /// So that a command which reports a run at rest leaves no process of it behind.
    pub(crate) fn see_keeper_off(&self, run: &Run) {
        let (files, began) = (self.home.run(run.spec.id), Instant::now());
        while !run.needs_keeper() && control::has_keeper(&files) && began.elapsed() < LEAVING {
            std::thread::sleep(Duration::from_millis(2));
        }
    }

    /// One run that can't be recovered must not lock the person out of the others.
    pub(crate) fn recover_all(&mut self) -> Result<(), Failure> {
        for Summary { id, .. } in self.summaries(RunFilter::Kept)? {
            if !control::has_keeper(&self.home.run(id))
                && let Err(failure) = self.order(id, Order::Recover)
            {
                self.audience
                    .warn(&format!("{id} has lost its keeper, and stays as it is: {failure}"));
            }
        }
        Ok(())
    }
}

pub(crate) fn check_text(what: &str, text: &str) -> Result<(), Failure> {
    if text.trim().is_empty() {
        Err(Failure::new(format!("the {what} is empty")))
    } else if text.len() > PROMPT_LIMIT {
        Err(Failure::new(format!("the {what} is over {PROMPT_LIMIT} bytes"))
            .hint("put the long part in a file, and name that"))
    } else {
        Ok(())
    }
}
