//! The commands that set memprove up in a project and check the set-up.

use std::process::ExitCode;

use baton_core::failure::Failure;

#[derive(clap::Subcommand)]
pub enum Command {}

#[derive(clap::Subcommand)]
pub enum HookCommand {}

#[derive(clap::Subcommand)]
pub enum McpCommand {}

pub fn run(command: Command) -> Result<ExitCode, Failure> {
    match command {}
}

pub fn run_hook(command: HookCommand) -> Result<ExitCode, Failure> {
    match command {}
}

pub fn run_mcp(command: McpCommand) -> Result<ExitCode, Failure> {
    match command {}
}
