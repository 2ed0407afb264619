//! `lk completions`

use std::process::ExitCode;

use baton::output;
use baton_core::failure::Failure;
use clap::CommandFactory;

/// Print a completion script for your shell
#[derive(clap::Args)]
pub struct Args {
    shell: clap_complete::Shell,
}

pub fn run(args: Args) -> Result<ExitCode, Failure> {
    // The generator would offer the hidden verbs too.
    let cli = crate::Cli::command();
    let public = cli.get_subcommands().filter(|command| !command.is_hide_set()).cloned();
    let mut script = Vec::new();
    clap_complete::generate(
        args.shell,
        &mut clap::Command::new("lk").subcommands(public),
        "lk",
        &mut script,
    );
    output::line(String::from_utf8_lossy(&script).trim_end());
    Ok(ExitCode::SUCCESS)
}
