//! The commands about workflows and the daemon.

mod daemon;
mod workflows;

use std::process::ExitCode;

use baton_core::failure::Failure;

#[derive(clap::Subcommand)]
pub enum Command {
    Workflows(workflows::Args),
    Daemon(daemon::Args),
}

impl Command {
    /// Whether only the person may use this.
    pub fn decides(&self) -> bool {
        match self {
            Self::Workflows(_) => false,
            Self::Daemon(args) => args.decides(),
        }
    }
}

pub fn run(command: Command) -> Result<ExitCode, Failure> {
    crate::console::outside_a_run()?;
    match command {
        Command::Workflows(args) => workflows::run(args),
        Command::Daemon(args) => daemon::run(args),
    }
}
