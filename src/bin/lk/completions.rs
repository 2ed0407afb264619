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
    let script = baton::manual::completions(&crate::Cli::command(), "lk", args.shell);
    output::line(String::from_utf8_lossy(&script).trim_end());
    Ok(ExitCode::SUCCESS)
}
