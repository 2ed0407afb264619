//! The commands that set memprove up in a project and check the set-up.

pub mod client;
mod doctor;
mod init;
mod install;
mod print_config;
mod target;
mod uninstall;

use std::process::ExitCode;

use baton_core::failure::Failure;

use self::target::{locate, program};

#[derive(clap::Subcommand)]
pub enum Command {
    /// Set memprove up in this project: `hook install`, then `doctor`
    Init(install::Args),
    /// Check that Claude Code or Codex can reach memprove and the ledger from here
    Doctor(doctor::Args),
}

#[derive(clap::Subcommand)]
pub enum HookCommand {
    /// Add memprove's hooks and MCP server to Claude Code or Codex, for this project
    Install(install::Args),
    /// Remove what `hook install` added; the ledger stays
    Uninstall(client::Choice),
}

#[derive(clap::Subcommand)]
pub enum McpCommand {
    /// Print the server's entry and the allow rules, to set a client up by hand
    PrintConfig(print_config::Args),
}

pub fn run(command: Command) -> Result<ExitCode, Failure> {
    match command {
        Command::Init(args) => init::run(&locate()?, &args),
        Command::Doctor(args) => doctor::run(&locate()?, &args),
    }
}

pub fn run_hook(command: HookCommand) -> Result<ExitCode, Failure> {
    match command {
        HookCommand::Install(args) => install::run(&locate()?, &args)?,
        HookCommand::Uninstall(choice) => uninstall::run(&choice, &locate()?)?,
    }
    Ok(ExitCode::SUCCESS)
}

pub fn run_mcp(McpCommand::PrintConfig(args): McpCommand) -> Result<ExitCode, Failure> {
    print_config::run(&program()?, &args).map(|()| ExitCode::SUCCESS)
}
