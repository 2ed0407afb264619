//! Codex in a terminal. Its hooks bring prompts and calls, and its conversation's file the rest.

mod command;
mod connection;
mod gate;
mod permissions;
mod polling;
mod rollout;
mod state;

use std::path::Path;

use baton_core::failure::Failure;
use baton_core::launch::Launch;
use baton_core::project::Project;
use baton_core::run::machine::{GateReport, Signal, WhichConversation};
use baton_core::run::{Holder, notes};

use self::command::HOOKS;
use self::state::PaneConnection;
use super::config::{self, Overrides};
use super::files::Files;
use super::hooks;
use super::survey::Survey;
use crate::traits::{Connection, LaunchRequest, PreparedEngine, StatusFolder};

pub fn launch(program: &Path, request: LaunchRequest<'_>) -> Result<PreparedEngine, Failure> {
    let (overrides, start) = (Overrides::of_run(&request, &HOOKS), request.start);
    let (env, cwd) = (config::environment(request.env.clone()), request.folder.to_owned());
    // The interface runs no hook before its first prompt, so the same program is asked first.
    let survey = Survey::take(program, &overrides.clone().into_args(), &cwd, &env, request.limit)?;
    let gate_trial = hooks::check_listed(&survey.listing, &HOOKS);

    let mut connection = PaneConnection::new(&request.run.spec.workdir);
    connection.hooked = Some(Default::default());
    connection.launch_prompt_is_next = start.prompt.is_some();
    connection.starts_fresh =
        matches!(start.conversation, WhichConversation::New { fork_of: None, .. });
    if matches!(start.conversation, WhichConversation::New { fork_of: Some(_), .. }) {
        connection.instructions = Some(notes::instructions(request.run));
    }
    connection.has_borrowed_access =
        start.driver == Holder::Agent && !permissions::has_full_access(&survey);
    permissions::record_borrowed(request.status, connection.has_borrowed_access)?;
    if gate_trial.is_ok() {
        connection.show_gate();
        let weakness = other_hook(&survey).filter(|_| start.driver == Holder::Agent);
        connection.signals.extend(weakness.map(|text| Signal::Gate(GateReport::Weaker(text))));
    }
    let args = command::arguments(&request, overrides, &survey);
    let (program, sandbox) = (program.to_owned(), request.sandbox);
    let launch = Launch { program, args, cwd, env, sandbox, banner: None };
    Ok(PreparedEngine { launch, connection: Box::new(connection), gate_trial })
}

pub fn reconnect(workdir: &Path, status: StatusFolder<'_>) -> Box<dyn Connection> {
    let has_borrowed_access = permissions::was_borrowed(status);
    Box::new(PaneConnection { has_borrowed_access, ..PaneConnection::new(workdir) })
}

pub fn notice(files: &Files, project: &Project) -> Option<String> {
    let config = files.config();
    let projects = config.get("projects");
    projects.and_then(|projects| projects.get(&*project.root.to_string_lossy())).is_none().then(
        || "Codex will first ask whether you trust this folder. That is yours to answer.".into(),
    )
}

/// Says so if another hook could rewrite a call after the gate has seen it.
fn other_hook(survey: &Survey) -> Option<String> {
    let other = survey.hooks().iter().find(|hook| {
        let runs = matches!(hook["trustStatus"].as_str(), Some("trusted" | "managed"));
        let is_ours = HOOKS.iter().any(|ours| hook["key"] == ours.key());
        hook["eventName"] == "preToolUse" && hook["enabled"] == true && runs && !is_ours
    })?;
    Some(format!(
        "Codex's interface hides other hooks' answers from Baton. So the PreToolUse hook in {} \
         could change a call that the gate has allowed.",
        other["sourcePath"].as_str().unwrap_or("its settings")
    ))
}
