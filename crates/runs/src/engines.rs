//! Choosing the engines of a new run, and switching a run to another.

use baton_config::{Config, Setting, choose_engines, with_limits};
use baton_core::failure::Failure;
use baton_core::ids::{EngineId, RunId};
use baton_core::run::wire::Order;
use baton_core::run::{self, EngineChoice, Mode, ModelOptions};

use crate::orders::{check_model, check_text};
use crate::{Outcome, Runs};

/// What a workflow and a command say of a new run's engines. Each overrides the config.
#[derive(Clone, Debug, Default)]
pub struct EngineRequest {
    pub workflow: baton_config::EngineOptions,
    pub command: baton_config::EngineOptions,
}

/// How a run goes on with another engine.
#[derive(Clone, Debug, Default)]
pub struct Switch {
    pub engine: EngineId,
    /// What this sets replaces what the run has for that engine.
    pub model: ModelOptions,
    pub prompt: Option<String>,
    /// `KEY=VALUE` limits that override those of its budget.
    pub budget: Vec<String>,
}

impl Runs {
    pub fn switch(&mut self, id: RunId, switch: Switch) -> Result<Outcome, Failure> {
        let Switch { engine, model, prompt, budget } = switch;
        check_model(engine, &model)?;
        prompt.iter().try_for_each(|prompt| check_text("prompt", prompt))?;
        let run = self.read(id)?;
        run.require_started()?;
        let budget = with_limits(run.budget, &budget)?;
        self.self_test_if_untried(baton_engine::get(engine))?;
        self.order(id, Order::Switch(run::Switch { engine, model, prompt, budget, cause: None }))
    }

    pub(crate) fn self_test_engines(&mut self, engines: &EngineChoice) -> Result<(), Failure> {
        let mut all = [engines.first].into_iter().chain(engines.fallback);
        all.try_for_each(|engine| self.self_test_if_untried(baton_engine::get(engine)))
    }

    /// A fallback that can't serve is refused if the command asked for it, and else left out.
    pub(crate) fn choose_engines(
        &mut self,
        request: &EngineRequest,
        config: &Config,
        mode: Mode,
    ) -> Result<(EngineChoice, ModelOptions), Failure> {
        let layers = config.engine.iter().chain([&request.workflow, &request.command]);
        let (mut choice, model) =
            choose_engines(baton_engine::installed(&self.env)[0].id(), layers);
        check_model(choice.first, &model)?;
        let Some(fallback) = choice.fallback else { return Ok((choice, model)) };
        let is_asked_for = matches!(request.command.fallback, Setting::Set(_));
        if mode == Mode::Attended {
            if is_asked_for {
                return Err(Failure::new("an attended run does not switch engines by itself")
                    .hint("leave out `--fallback`; `lk switch` switches it when you say so"));
            }
            choice.fallback = None;
        } else if fallback == choice.first {
            if is_asked_for {
                return Err(Failure::new(format!("{fallback} can't be its own fallback"))
                    .hint("name the other engine in `--engine` or in `--fallback`"));
            }
        } else if let Err(failure) = baton_engine::get(fallback).find(&self.env, &self.home.user) {
            if is_asked_for {
                return Err(failure);
            }
            self.frontend.warn(&format!("the run has no fallback: {failure}"));
            choice.fallback = None;
        }
        Ok((choice, model))
    }
}
