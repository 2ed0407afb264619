//! `memprove task`

use std::process::ExitCode;

use baton_core::failure::Failure;
use baton_core::ids::TaskNumber;
use baton_tasks::Operation;

use crate::common::Common;

#[derive(clap::Subcommand)]
pub enum Command {
    /// List this project's Tasks
    List(Common),
    /// Complete a Task. It needs passed tests, or its own check, on the whole present content
    Complete(Target),
    /// Close a Task without proof
    Close {
        /// Why
        #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
        reason: String,
        #[command(flatten)]
        target: Target,
    },
    /// Open a completed or closed Task again
    #[command(mut_arg("number", |number| number.required_unless_present("task")))]
    Reopen(Target),
}

#[derive(clap::Args)]
pub struct Target {
    /// The same as --task
    #[arg(value_name = "N", conflicts_with = "task")]
    number: Option<TaskNumber>,
    #[command(flatten)]
    common: Common,
}

pub fn run(command: Command) -> Result<ExitCode, Failure> {
    let (Target { number, mut common }, operation) = match command {
        Command::List(common) => return common.run(Operation::List),
        Command::Complete(target) => (target, Operation::Complete),
        Command::Close { reason, target } => (target, Operation::Close { reason }),
        Command::Reopen(target) => (target, Operation::Reopen),
    };
    common.task = number.or(common.task);
    common.run(operation)
}
