//! The commands about workflows and the daemon.

use std::process::ExitCode;

use baton_core::failure::Failure;

#[derive(clap::Subcommand)]
pub enum Command {}

impl Command {
    /// Whether only the person may use this.
    pub fn decides(&self) -> bool {
        match *self {}
    }
}

pub fn run(command: Command) -> Result<ExitCode, Failure> {
    match command {}
}
