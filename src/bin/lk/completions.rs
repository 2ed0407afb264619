//! `lk completions`

use std::process::ExitCode;

use baton::output;
use baton_core::failure::Failure;

/// Print a completion script for your shell
#[derive(clap::Args)]
pub struct Args {
    shell: clap_complete::Shell,
}

pub fn run(args: Args, cli: &clap::Command) -> Result<ExitCode, Failure> {
    let script = baton::manual::completions(cli, "lk", args.shell);
    output::line(String::from_utf8_lossy(&script).trim_end());
    Ok(ExitCode::SUCCESS)
}
