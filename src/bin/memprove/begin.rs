//! `memprove begin`

use std::process::ExitCode;

use baton_core::failure::Failure;
use baton_core::task::{Role, SessionRef};
use baton_tasks::{Begin, Operation};

use crate::common::Common;

#[derive(clap::Args)]
pub struct Args {
    /// Start a Task with this title
    #[arg(long, value_name = "TITLE", conflicts_with = "task", allow_hyphen_values = true)]
    new_task: Option<String>,
    /// What the new Task is to achieve, where the title does not say it all
    #[arg(long, value_name = "TEXT", requires = "new_task", allow_hyphen_values = true)]
    goal: Option<String>,
    /// A command whose pass completes the new Task, although it counts no tests
    #[arg(long, value_name = "COMMAND", requires = "new_task")]
    check: Option<String>,
    /// orchestrator, sub_agent or human [default: MEMPROVE_AGENT_ROLE, else orchestrator]
    #[arg(long, value_name = "ROLE")]
    agent_role: Option<Role>,
    /// The Session that dispatched you [default: MEMPROVE_PARENT_SESSION]
    #[arg(long, value_name = "ID")]
    parent_session: Option<SessionRef>,
    /// First end, as abandoned, each open Session that is another agent's, looks gone and is not your parent
    #[arg(long)]
    takeover: bool,
    /// The operator's prompt says that the previous run is gone
    #[arg(long, requires = "takeover")]
    previous_run_gone: bool,
    #[command(flatten)]
    common: Common,
}

pub fn run(args: Args) -> Result<ExitCode, Failure> {
    args.common.run(Operation::Begin(Begin {
        new_task: args.new_task,
        goal: args.goal,
        check: args.check,
        role: args.agent_role,
        parent: args.parent_session,
        takeover: args.takeover,
        previous_run_gone: args.previous_run_gone,
    }))
}
