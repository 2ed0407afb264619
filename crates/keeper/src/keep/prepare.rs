//! The job that loads what an order needs and checks that it can be done, before anything stops.

use std::sync::Arc;

use baton_core::failure::Failure;
use baton_core::launch::Environment;
use baton_core::run::machine::Prepared;
use baton_core::run::wire::Order;
use baton_core::run::{Holder, Run};
use baton_core::text;
use baton_process::Limit;

use super::settings::Settings;
use super::{check, others_work, save, setup};

pub struct Preparation {
    /// Validated for the order. They may be the present ones.
    pub settings: Arc<Settings>,
    pub prepared: Prepared,
}

pub fn prepare(
    order: &Order,
    callers_env: Option<Environment>,
    present: &Arc<Settings>,
    run: &Run,
    limit: &Limit,
) -> Result<Preparation, Failure> {
    let root = &run.spec.project.root;
    if !root.exists() {
        return Err(Failure::new(format!("the run's project is no longer at {}", root.display()))
            .hint(
                "move it back; if it has moved for good, the run's work is on its branch there",
            ));
    }
    let driver = order.driver().unwrap_or(Holder::Person);
    let is_new_start = order.is_start() || matches!(order, Order::Resume { .. } | Order::Switch(_));
    // A run has the environment of whoever started or resumed it, for as long as a keeper has it:
    // it is never written down.
    let callers_env = callers_env.filter(|_| is_new_start || !present.env_is_given);
    // A take-over needs no policy, so it leaves a live run the one that it has.
    let settings = match (callers_env, driver) {
        (None, Holder::Person) => present.clone(),
        (env, _) => Arc::new(present.reload(env)),
    };
    settings.validate(driver)?;
    let engine = if let Order::Switch(switch) = order { switch.engine } else { run.engine };
    if !order.is_start() && !matches!(order, Order::Check | Order::CheckCommit(_)) {
        settings.installation(engine)?;
    }
    if matches!(order, Order::HandBack { .. }) {
        save::check_can_hand_back(&settings, limit)?;
    }
    let mut warnings = if is_new_start { settings.warnings() } else { Vec::new() };
    if driver == Holder::Agent
        && let Ok(installation) = settings.installation(engine)
    {
        warnings.extend(installation.weaknesses(&run.spec));
    }
    warnings.extend(uncounted_cost(order, run, &settings));
    if let Some(goal) = run.goal.as_ref().filter(|_| is_new_start) {
        warnings.extend(check::checkout_warning(&goal.command, &settings, limit)?);
    }
    let gets_check = matches!(order, Order::Resume { until: Some(_), .. })
        || order.is_start() && run.goal.is_some();
    if let Some(folder) = run.spec.subfolder().filter(|_| gets_check) {
        let folder = text::one_line(&folder.to_string_lossy()).into_owned();
        warnings.push(format!(
            "the agent begins in {folder}, but the check runs at the top of the worktree; to run it \
             in that folder, start it with `cd {} &&`",
            text::shell_word(&folder)
        ));
    }
    let uses_workdir = driver == Holder::Agent && !matches!(order, Order::CheckCommit(_));
    let needs_setup = uses_workdir && setup::is_needed(&settings, run, limit)?;
    // A `setup` may cure it, so that job looks afterwards.
    if is_new_start && !(needs_setup && settings.config.setup.is_some()) {
        let packages =
            if needs_setup { setup::packages_to_copy(&settings, limit)? } else { Vec::new() };
        warnings.extend(settings.import_warning(&packages));
    }
    let prepared = Prepared {
        engine_settings: settings.for_engine(),
        needs_setup,
        warnings,
        others_work: match order {
            Order::Resume { .. } | Order::Wake { .. } => {
                Box::new(others_work::find(&settings, run, limit))
            }
            _ => Box::default(),
        },
    };
    Ok(Preparation { settings, prepared })
}

/// Says so if the run gets a cost budget that one of its engines would not be held to.
fn uncounted_cost(order: &Order, run: &Run, settings: &Settings) -> Option<String> {
    let (budget, engine) = match order {
        Order::Start(_) | Order::Launch => (run.budget, run.engine),
        Order::Resume { budget, .. } => (*budget, run.engine),
        Order::Switch(switch) => (switch.budget, switch.engine),
        _ => return None,
    };
    let mut engines = [engine].into_iter().chain(run.fallback()).map(|id| settings.engine(id));
    let silent =
        engines.find(|engine| budget.cost.is_some() && !engine.capabilities().reports_cost)?;
    Some(format!(
        "{} reports no cost, so the cost budget does not limit its work; `--budget tokens=N` does",
        silent.display_name()
    ))
}
