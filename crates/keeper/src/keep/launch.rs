//! The job that gets all ready for an engine to start.

use std::sync::Arc;

use baton_core::failure::Failure;
use baton_core::launch::{Launch, TerminalKind};
use baton_core::run::Run;
use baton_core::run::machine::{Start, WhichConversation};
use baton_engine::{Connection, LaunchRequest};
use baton_process::Limit;

use super::settings::Settings;

pub enum LaunchPlan {
    /// The conversation that was to be resumed is gone.
    Unresumable,
    Headless(Box<Launch>, Box<dyn Connection>),
    /// The text is what the person should be told first.
    InTerminal(Box<Launch>, Box<dyn Connection>, Option<String>),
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
    let (launch, connection) = installation.launch(LaunchRequest {
        run,
        start,
        programs: &context.programs,
        env: settings.engine_env()?,
        sandbox: settings.sandbox_spec(&run.spec.workdir)?,
        agent_folder: &context.files.agent_folder(),
        status: settings.status_folder(),
    })?;
    let launch = Box::new(launch);
    Ok(match start.terminal_kind {
        TerminalKind::Headless => LaunchPlan::Headless(launch, connection),
        _ => LaunchPlan::InTerminal(launch, connection, installation.notice(&run.spec.project)),
    })
}
