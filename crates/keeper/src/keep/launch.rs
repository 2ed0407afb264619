//! The job that gets all ready for an engine to start.

use std::sync::Arc;

use baton_core::failure::Failure;
use baton_core::launch::{Launch, TerminalKind};
use baton_core::run::machine::{Start, WhichConversation};
use baton_core::run::{Holder, Run};
use baton_engine::{Connection, LaunchRequest, PreparedEngine};
use baton_process::Limit;

use super::settings::Settings;

pub enum LaunchPlan {
    /// The conversation that was to be resumed is gone.
    Unresumable,
    Headless(Box<Launch>, Box<dyn Connection>),
    InTerminal {
        launch: Box<Launch>,
        connection: Box<dyn Connection>,
        /// What the person should be told first.
        notice: Option<String>,
        /// Why the person's conversation will have no gate.
        no_gate: Option<Failure>,
    },
}

pub fn plan(
    start: &Start,
    settings: &Arc<Settings>,
    run: &Run,
    limit: &Limit,
) -> Result<LaunchPlan, Failure> {
    let (installation, context) = (settings.installation()?, &settings.context);
    match start.conversation {
        WhichConversation::Resume(id) if !installation.can_resume(id) => {
            return Ok(LaunchPlan::Unresumable);
        }
        WhichConversation::New { fork_of: Some(id), .. } if !installation.can_resume(id) => {
            return Err(Failure::new(format!("the adopted conversation, {id}, is gone")));
        }
        _ => {}
    }
    settings.validate(start.driver)?;
    settings.ensure_workdir(run, limit)?;
    let PreparedEngine { launch, connection, gate_trial } = installation.launch(LaunchRequest {
        run,
        start,
        programs: &context.programs,
        env: settings.engine_env()?,
        sandbox: settings.sandbox_spec(&run.spec.workdir)?,
        agent_folder: &context.files.agent_folder(),
        status: settings.status_folder(),
        limit,
    })?;
    let no_gate = match gate_trial {
        Err(failure) if start.driver == Holder::Agent => return Err(failure),
        trial => trial.err(),
    };
    let launch = Box::new(launch);
    Ok(match start.terminal_kind {
        TerminalKind::Headless => LaunchPlan::Headless(launch, connection),
        _ => {
            let notice = installation.notice(&run.spec.project);
            LaunchPlan::InTerminal { launch, connection, notice, no_gate }
        }
    })
}
