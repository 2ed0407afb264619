//! Codex without a terminal: `codex app-server`, on its standard streams.

mod approvals;
mod connection;
mod faults;
mod gate;
mod messages;
mod protocol;
mod state;
mod threads;

use std::path::Path;

use baton_core::launch::Launch;
use baton_core::run::notes;

use self::state::{HOOKS, HeadlessConnection, Plan};
use super::config::{self, Overrides};
use crate::traits::{Connection, LaunchRequest, PreparedEngine};

pub fn launch(program: &Path, request: LaunchRequest<'_>) -> PreparedEngine {
    let mut args = vec!["app-server".to_owned()];
    args.extend(Overrides::of_run(&request, &HOOKS).into_args());
    let LaunchRequest { run, start, folder, env, sandbox, .. } = request;
    let (program, cwd) = (program.to_owned(), folder.to_owned());
    let connection = HeadlessConnection::open(Plan {
        folder: cwd.clone(),
        conversation: start.conversation,
        model: run.model.clone(),
        instructions: notes::instructions(run),
    });
    let env = config::environment(env);
    let launch = Launch { program, args, cwd, env, sandbox, banner: None };
    PreparedEngine { launch, connection: Box::new(connection), gate_trial: Ok(()) }
}

/// The connection to a process that is to start a new conversation, with nothing of a run's.
pub fn connect(folder: &Path) -> Box<dyn Connection> {
    Box::new(HeadlessConnection::open(Plan::without_run(folder)))
}
