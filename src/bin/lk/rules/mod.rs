//! The commands about a project's policy and config.

mod init;
mod policy;
mod trust;
mod untrust;

use std::process::ExitCode;

use baton_config::Home;
use baton_core::failure::Failure;
use baton_workspace::Workspace;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Write a commented starter policy and config in .loopkeep/
    Init,
    /// Ask the gate what it would do with a tool call
    #[command(subcommand)]
    Policy(policy::Command),
    /// Let this project's policy relax rules and its config run commands
    Trust(trust::Args),
    /// Withdraw trust, so that this project's policy can only tighten
    Untrust,
}

impl Command {
    /// Whether the command changes something that only the user may change.
    pub fn decides(&self) -> bool {
        !matches!(self, Self::Policy(_))
    }
}

pub fn run(command: Command) -> Result<ExitCode, Failure> {
    let home = Home::locate()?;
    let cwd = baton::here::cwd()?;
    let workspace = Workspace::containing(&cwd)?;
    let project = workspace.project();
    match command {
        Command::Init => init::run(project),
        Command::Policy(command) => return policy::run(command, &home, &workspace, cwd),
        Command::Trust(args) => trust::run(&args, &home, project),
        Command::Untrust => untrust::run(&home, project),
    }?;
    Ok(ExitCode::SUCCESS)
}
