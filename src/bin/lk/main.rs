//! `lk`, the person's command: runs, the inbox and take-over.

mod launch;
mod rules;

use std::process::ExitCode;

use clap::{Parser, Subcommand};

#[derive(Parser)]
#[command(name = "lk", version)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    #[command(flatten)]
    Rules(rules::Command),
    #[command(name = "__launch", hide = true)]
    Launch(launch::Args),
}

fn main() -> ExitCode {
    baton::output::exit(match Cli::parse().command {
        Command::Rules(command) => rules::run(command),
        Command::Launch(args) => launch::run(args),
    })
}
