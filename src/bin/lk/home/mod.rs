//! The commands that bring a run's work home.

mod clean;
mod land;

use std::process::ExitCode;

use baton_core::failure::Failure;

#[derive(clap::Subcommand)]
pub enum Command {
    Land(land::Args),
    Clean(clean::Args),
}

impl Command {
    /// Whether only the person may use this.
    pub fn decides(&self) -> bool {
        match self {
            Self::Land(_) | Self::Clean(_) => true,
        }
    }
}

pub fn run(command: Command) -> Result<ExitCode, Failure> {
    match command {
        Command::Land(args) => land::run(args),
        Command::Clean(args) => clean::run(args),
    }
}
