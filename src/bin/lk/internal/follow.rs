//! `lk __follow`: the follower of a run's pull request, or of the run that it is queued after.

use std::process::ExitCode;

use baton_core::failure::Failure;
use baton_core::ids::RunId;

use crate::console;

#[derive(clap::Args)]
pub struct Args {
    run: RunId,
    /// Wait for the present follower to leave
    #[arg(long)]
    replace: bool,
}

pub fn run(args: Args) -> Result<ExitCode, Failure> {
    console::open_as_is()?.run_follower(args.run, args.replace)?;
    Ok(ExitCode::SUCCESS)
}
