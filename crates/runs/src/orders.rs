//! Giving a run's keeper an order, and waiting until it is carried out.

use std::time::Duration;

use baton_core::failure::{Context, Failure};
use baton_core::ids::{EngineId, RunId};
use baton_core::launch::TerminalKind;
use baton_core::run::wire::{Order, Reply};
use baton_core::run::{Mode, ModelOptions, PROMPT_LIMIT, Run, Spec};
use baton_core::text::gist;
use baton_keeper::control::Exchange;

use crate::Runs;
use crate::folder::FolderLock;
use crate::placement::Placement;
use crate::task_lock::TaskLock;
use crate::waits::KEEPER_EXIT_TIMEOUT;

/// How long a command waits for a checkpoint commit before it says so. Stopping an engine takes less.
const SLOW_SAVE_NOTICE: Duration = Duration::from_secs(5);

/// How long a command waits for its order's Task writes to reach a team's server.
pub(crate) const OUTBOX_TIMEOUT: Duration = Duration::from_secs(5);

pub(crate) const ATTENDED_HAS_NO_CHECK: &str =
    "an attended run ends when you say so, and takes no check";

/// What changes about a run as it goes on.
#[derive(Clone, Debug, Default)]
pub struct Resume {
    pub prompt: Option<String>,
    /// `KEY=VALUE` limits that override those of its budget.
    pub budget: Vec<String>,
    /// A check in place of its own.
    pub until: Option<String>,
    /// What this sets replaces its own.
    pub model: ModelOptions,
}

/// The state of a run after an order.
#[derive(Clone, Debug)]
pub struct Outcome {
    /// With its secrets masked.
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

    /// Takes back the unread guidance that was queued at this position, or all of it.
    pub fn withdraw(&mut self, id: RunId, message: Option<u64>) -> Result<Outcome, Failure> {
        self.order(id, Order::Withdraw { message })
    }

    pub fn resume(&mut self, id: RunId, resume: Resume) -> Result<Outcome, Failure> {
        let Resume { prompt, budget, until, model } = resume;
        prompt.iter().try_for_each(|prompt| check_text("prompt", prompt))?;
        until.iter().try_for_each(|check| check_text("check", check))?;
        let run = self.read(id)?;
        if run.queued.is_some() {
            if prompt.is_some() || until.is_some() || !budget.is_empty() || !model.is_default() {
                let problem =
                    format!("{id} is {}, and takes no options before it starts", run.state());
                return Err(Failure::new(problem).hint(format!("`lk show {id}` says what is next")));
            }
            return self.resume_unstarted(&run);
        }
        check_model(run.engine, &model)?;
        if until.is_some() && run.spec.mode == Mode::Attended {
            return Err(Failure::new(ATTENDED_HAS_NO_CHECK).hint("leave out `--until`"));
        }
        let budget = baton_config::with_limits(run.budget, &budget)?;
        self.self_test_if_untried(baton_engine::get(run.engine))?;
        let outcome =
            self.order(id, Order::Resume { prompt, budget, until, model: model.clone() })?;
        // The keeper of a parked run may be of a release that drops what it does not know.
        if model.or(&run.model) != run.model && self.read(id)?.model == run.model {
            let problem = format!("{id} goes on as before: its keeper is from an older release");
            return Err(
                Failure::new(problem).hint(format!("`lk pause {id}`, then resume it again"))
            );
        }
        Ok(outcome)
    }

    pub fn take_over(&mut self, id: RunId, here: bool) -> Result<Outcome, Failure> {
        self.order(id, Order::TakeOver { here })
    }

    pub fn hand_back(&mut self, id: RunId, summary: Option<String>) -> Result<Outcome, Failure> {
        let summary = summary.filter(|summary| !summary.trim().is_empty());
        summary.iter().try_for_each(|summary| check_text("summary", summary))?;
        self.order(id, Order::HandBack { summary })
    }

    pub(crate) fn order(&mut self, id: RunId, mut order: Order) -> Result<Outcome, Failure> {
        let run = self.read(id)?;
        // Its keeper would refuse too, but only after a terminal or a folder was looked for.
        run.queued.iter().try_for_each(|_| self.masked_run(id)?.permits(&order))?;
        let has_no_terminal = run
            .conversation
            .engine
            .as_ref()
            .is_none_or(|engine| engine.terminal_kind == TerminalKind::Headless);
        let (needs_terminal, enters_folder) = match order {
            Order::TakeOver { here } => (here || has_no_terminal, true),
            Order::Resume { .. } | Order::Switch(_) => {
                (run.spec.mode == Mode::Attended && has_no_terminal, true)
            }
            Order::HandBack { .. } => (run.spec.mode == Mode::Attended && has_no_terminal, false),
            _ => (false, false),
        };
        // Fails before the agent is stopped if there is no terminal.
        if needs_terminal {
            let placement =
                self.placement(self.mux(&run.spec), order == Order::TakeOver { here: true })?;
            // The keeper asks for a pane early, but this terminal has to show a slow save first.
            if let Order::TakeOver { here } = &mut order {
                *here |= matches!(placement, Placement::Here(_));
            }
        }
        // These can make an ended run go on, and its Task may have another by now.
        let may_go_on = matches!(
            order,
            Order::Resume { .. }
                | Order::Wake { .. }
                | Order::TakeOver { .. }
                | Order::Update(_)
                | Order::Switch(_)
        );
        let task_lock = (may_go_on && run.state().has_ended())
            .then(|| self.claim_task(&run.spec.project, run.spec.task, Some(id)))
            .transpose()?;
        let folder_lock =
            enters_folder.then(|| self.claim_folder(&run.spec.project, Some(id))).transpose()?;
        self.send(&run.spec, order, folder_lock.unwrap_or_default(), task_lock)
    }

    pub(crate) fn send(
        &mut self,
        spec: &Spec,
        order: Order,
        folder_lock: FolderLock,
        mut task_lock: Option<TaskLock>,
    ) -> Result<Outcome, Failure> {
        let (id, here) = (spec.id, order == Order::TakeOver { here: true });
        let is_answer = matches!(order, Order::Answer { .. });
        let env = self.keeper_env(spec);
        let withholds_tokens = order.driver().is_some() && env != self.forge_env;
        let mut exchange = Exchange::begin(id, self.home.run(id), order, &env)?;
        let (mut folder_lock, mut opened) = (Some(folder_lock), None);
        let was_here =
            |opened: &Option<(Placement, _)>| matches!(opened, Some((Placement::Here(_), _)));
        loop {
            match self.next_reply(id, &mut exchange)? {
                Reply::Created => {
                    drop(task_lock.take());
                    self.frontend.created(id);
                }
                // The launcher has shown these in this terminal.
                Reply::Said(_) | Reply::Warned(_) if was_here(&opened) => {}
                Reply::Said(words) => self.frontend.say(&self.secrets_of(id)?.mask_prose(&words)),
                Reply::Warned(words) => {
                    self.frontend.warn(&self.secrets_of(id)?.mask_prose(&words))
                }
                Reply::NeedTerminal => {
                    drop((folder_lock.take(), task_lock.take()));
                    let placement = self.placement(self.mux(spec), here)?;
                    let directions = self.open_terminal(spec, &placement)?;
                    opened = Some((placement, directions));
                }
                Reply::Refused(failure) => {
                    return Err(self
                        .secrets_of(id)?
                        .masked(&failure)
                        .context("could not mask an error")?);
                }
                Reply::Done => break,
            }
        }
        let run =
            self.wait_for_outbox(id, if is_answer { Duration::ZERO } else { OUTBOX_TIMEOUT })?;
        // Its keeper has no token to give the follower when the run completes.
        if withholds_tokens && run.will_need_forge() {
            let failure = self.ensure_follower(id).err();
            failure.iter().for_each(|failure| self.frontend.warn(&failure.to_string()));
        }
        self.wait_for_keeper_exit(&run, KEEPER_EXIT_TIMEOUT);
        let was_here = was_here(&opened);
        let directions = opened.map_or_else(|| self.directions(&run), |(_, directions)| directions);
        Ok(Outcome { run: self.masked_run(id)?, was_here, directions })
    }

    fn next_reply(&mut self, id: RunId, exchange: &mut Exchange) -> Result<Reply, Failure> {
        if exchange.stays_silent(SLOW_SAVE_NOTICE)
            && self.read(id).is_ok_and(|run| run.status.change.is_some())
        {
            self.frontend.say_waiting(&format!(
                "Still saving the work of {id}: large files or a slow git filter take time."
            ));
        }
        exchange.reply()
    }
}

/// An engine only warns of an effort that it does not know, where nobody reads along.
pub(crate) fn check_model(engine: EngineId, options: &ModelOptions) -> Result<(), Failure> {
    options.model.iter().try_for_each(|model| check_text("model's name", model))?;
    let levels = baton_engine::get(engine).capabilities().effort_levels;
    match options.effort.as_deref().filter(|effort| !levels.contains(effort)) {
        Some(effort) => {
            Err(Failure::new(format!("`{}` is no level of effort in {engine}", gist(effort, 40)))
                .hint(format!("use one of {}", levels.join(", "))))
        }
        None => Ok(()),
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
