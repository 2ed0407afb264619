//! `lk doctor`

use std::process::ExitCode;

use baton_config::Home;
use baton_core::failure::Failure;

use crate::console;

/// Check all that a run needs, verify every run's record, and rebuild the listings
#[derive(clap::Args)]
pub struct Args {
    /// Also play a short run on each engine that is installed, with a scripted model and at no cost
    #[arg(long)]
    live: bool,
    /// Print the checks as JSON
    #[arg(long)]
    json: bool,
}

pub fn run(args: Args) -> Result<ExitCode, Failure> {
    console::outside_a_run()?;
    let (env, cwd) = (baton::here::environment(), baton::here::cwd()?);
    let report = baton_runs::diagnose(&Home::locate()?, &env, &cwd, args.live);
    baton::checks::print(&report, args.json)
}
