//! The commands that set memprove up in a project and check the set-up.

mod doctor;
mod init;
mod install;
mod print_config;
mod uninstall;

use std::process::ExitCode;

use baton::here::{cwd, environment};
use baton::output;
use baton_config::Home;
use baton_core::failure::{Context, Failure};
use baton_core::text::one_line;
use baton_tasks::install::{Changed, Program, Site};
use baton_workspace::Workspace;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Set memprove up in this project: `hook install`, then `doctor`
    Init(install::Args),
    /// Check that Claude Code can reach memprove and the ledger from here
    Doctor(doctor::Args),
}

#[derive(clap::Subcommand)]
pub enum HookCommand {
    /// Add memprove's hooks and MCP server to Claude Code, for this project
    Install(install::Args),
    /// Remove what `hook install` added; the ledger stays
    Uninstall,
}

#[derive(clap::Subcommand)]
pub enum McpCommand {
    /// Print the server's entry and the allow rules, to set a client up by hand
    PrintConfig(print_config::Args),
}

pub fn run(command: Command) -> Result<ExitCode, Failure> {
    match command {
        Command::Init(args) => init::run(&site()?, &args),
        Command::Doctor(args) => doctor::run(&site()?, &args),
    }
}

pub fn run_hook(command: HookCommand) -> Result<ExitCode, Failure> {
    match command {
        HookCommand::Install(args) => install::run(&site()?, &args)?,
        HookCommand::Uninstall => uninstall::run(&site()?)?,
    }
    Ok(ExitCode::SUCCESS)
}

pub fn run_mcp(McpCommand::PrintConfig(args): McpCommand) -> Result<ExitCode, Failure> {
    print_config::run(&program()?, &args).map(|()| ExitCode::SUCCESS)
}

fn program() -> Result<Program, Failure> {
    let path = std::env::current_exe().and_then(|path| path.canonicalize());
    Program::new(path.context("could not find memprove's own path")?)
}

fn site() -> Result<Site, Failure> {
    let workspace = Workspace::containing(&cwd()?)?;
    Ok(Site {
        project: workspace.project().clone(),
        top: workspace.top().to_owned(),
        home: Home::locate()?,
        program: program()?,
        env: environment(),
    })
}

fn list(site: &Site, changed: &[Changed]) {
    for Changed { path, holds } in changed {
        output::line(format_args!("  {}: {holds}", one_line(&site.show(path))));
    }
}
