//! `memprove`, the agent's command: the Task ledger.

mod begin;
mod caller;
mod checkpoint;
mod common;
mod decide;
mod end;
mod evidence;
mod hook;
mod ledger;
mod mcp;
mod pack;
mod run;
mod send;
mod setup;
mod task;

use std::path::PathBuf;
use std::process::ExitCode;

use baton_core::failure::Failure;
use clap::{ArgMatches, CommandFactory, FromArgMatches, Parser, Subcommand};

/// Keeps the record of a coding Task, so that another agent can take it over and trust what it reads.
#[derive(Parser)]
#[command(name = "memprove", version, after_help = EXAMPLE)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

const EXAMPLE: &str = "\
A Session, from start to end:
  memprove begin --new-task \"Parse ISO dates\"
  memprove run -- cargo test
  memprove checkpoint create --fact \"Dates parse\" --evidence last --next \"Add time zones\"
  memprove end

The next agent starts with `memprove pack`.";

#[derive(Subcommand)]
enum Command {
    /// Show a Task for its next holder: the opening, then the Pack
    Pack(pack::Args),
    /// Show the Pack alone
    Resume(pack::ResumeArgs),
    /// Begin a Session on a Task
    Begin(begin::Args),
    /// Run a command and record it as Evidence. Exits as it did, or 125 if it was not recorded
    Run(run::Args),
    /// Show a piece of Evidence, with the end of its output
    Evidence(evidence::Args),
    /// Record facts, open items and the next action
    #[command(subcommand)]
    Checkpoint(checkpoint::Command),
    /// Record a decision
    Decide(decide::Args),
    /// End your Session
    End(end::Args),
    /// End somebody else's Session
    #[command(subcommand)]
    Session(end::SessionCommand),
    /// List, complete, close and reopen Tasks
    #[command(subcommand)]
    Task(task::Command),
    /// Verify, export and import this project's Tasks
    #[command(subcommand)]
    Ledger(ledger::Command),
    /// The hooks for Claude Code and Codex
    #[command(subcommand)]
    Hook(hook::Command),
    /// The MCP server
    #[command(subcommand)]
    Mcp(mcp::Command),
    #[command(flatten)]
    Setup(setup::Command),
    #[command(name = baton::manual::VERB, hide = true)]
    Manual { share: PathBuf },
}

fn main() -> ExitCode {
    let matches = Cli::command().get_matches();
    let cli = Cli::from_arg_matches(&matches).unwrap_or_else(|error| error.exit());
    baton::output::exit(dispatch(cli.command, &matches))
}

fn dispatch(command: Command, matches: &ArgMatches) -> Result<ExitCode, Failure> {
    match command {
        Command::Pack(args) => pack::run(args),
        Command::Resume(args) => pack::resume(args),
        Command::Begin(args) => begin::run(args),
        Command::Run(args) => Ok(run::run(args)),
        Command::Evidence(args) => evidence::run(args),
        Command::Checkpoint(command) => checkpoint::run(command, matches),
        Command::Decide(args) => decide::run(args),
        Command::End(args) => end::run(args),
        Command::Session(command) => end::run_session(command),
        Command::Task(command) => task::run(command),
        Command::Ledger(command) => ledger::run(command),
        Command::Hook(command) => hook::run(command),
        Command::Mcp(command) => mcp::run(command),
        Command::Manual { share } => baton::manual::write(Cli::command(), "memprove", &share),
        Command::Setup(command) => setup::run(command),
    }
}
