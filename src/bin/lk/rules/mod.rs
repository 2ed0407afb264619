//! The commands about a project's policy and config.

use std::process::ExitCode;

use baton_core::failure::Failure;

#[derive(clap::Subcommand)]
pub enum Command {}

pub fn run(command: Command) -> Result<ExitCode, Failure> {
    match command {}
}
