//! `memprove`, the agent's command: the Task ledger.

mod setup;

use std::process::ExitCode;

use clap::{Parser, Subcommand};

#[derive(Parser)]
#[command(name = "memprove", version)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    #[command(subcommand)]
    Hook(setup::HookCommand),
    #[command(subcommand)]
    Mcp(setup::McpCommand),
    #[command(flatten)]
    Setup(setup::Command),
}

fn main() -> ExitCode {
    baton::output::exit(match Cli::parse().command {
        Command::Hook(command) => setup::run_hook(command),
        Command::Mcp(command) => setup::run_mcp(command),
        Command::Setup(command) => setup::run(command),
    })
}
