//! The job that gets all ready for an engine to start.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use baton_core::failure::Failure;
use baton_core::launch::{Environment, Launch, TerminalKind};
use baton_core::run::machine::{Start, WhichConversation};
use baton_core::run::{Holder, Run};
use baton_engine::{Connection, Installation, LaunchRequest, PreparedEngine, TrialRequest};
use baton_process::Limit;

use super::log::log;
use super::settings::Settings;
use crate::sandbox::allow_writes;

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
    let (installation, context) = (settings.installation(run.engine)?, &settings.context);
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
    let folder = prepare_folder(installation, settings, run, limit)?;
    let env = for_engine(settings.env_in(&run.spec.workdir, limit)?, run, &folder);
    let mut sandbox = settings.sandbox_spec(&run.spec.workdir)?;
    if let Some(sandbox) = &mut sandbox {
        let project = &run.spec.project;
        allow_writes(sandbox, &project.root, &installation.written_paths(&env, project));
    }
    let PreparedEngine { launch, connection, gate_trial } = installation.launch(LaunchRequest {
        run,
        start,
        programs: &context.programs,
        folder: &folder,
        env,
        sandbox,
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

/// Does the slowest part of the person's [`plan`] early. It touches nothing in the workdir, where
/// the agent may still be at work.
pub fn try_ahead(settings: &Settings, run: &Run, limit: &Limit) -> Result<(), Failure> {
    let conversation = WhichConversation::New { id: None, fork_of: None };
    let terminal_kind = TerminalKind::Here;
    settings.installation(run.engine)?.try_ahead(&TrialRequest {
        start: &Start { driver: Holder::Person, terminal_kind, conversation, prompt: None },
        programs: &settings.context.programs,
        env: &for_engine(settings.engine_env()?, run, &run.spec.start_folder()),
        agent_folder: &settings.context.files.agent_folder(),
        limit,
    });
    Ok(())
}

fn for_engine(mut env: Environment, run: &Run, folder: &Path) -> Environment {
    env.set(baton_engine::ENGINE_VARIABLE, run.engine.as_str());
    env.set("PWD", folder);
    env
}

/// Gives the worktree the checkout's ignored files that the engine reads, as they are now.
/// Returns the folder in which the engine starts.
fn prepare_folder(
    installation: &dyn Installation,
    settings: &Settings,
    run: &Run,
    limit: &Limit,
) -> Result<PathBuf, Failure> {
    let spec = &run.spec;
    let Some(worktree) = &spec.worktree else { return Ok(spec.workdir.clone()) };
    let workspace = settings.workspace(limit)?;
    // A worktree that the run was started in may have been removed since.
    if worktree.checkout.join(".git").exists() {
        let checkout = settings.workspace_at(&worktree.checkout, &spec.workdir, limit)?;
        workspace.copy_engine_files(&checkout, |listed| {
            installation.project_files(checkout.top(), spec.subfolder(), listed)
        })?;
    }
    match spec.subfolder() {
        Some(folder) if !workspace.ensure_folder(folder)? => {
            log(format!("{} is not a folder, so the engine starts at the top", folder.display()));
            Ok(spec.workdir.clone())
        }
        _ => Ok(spec.start_folder()),
    }
}
