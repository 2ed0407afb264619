//! `lk pause`

use std::process::ExitCode;

use baton_core::failure::Failure;
use baton_runs::Runs;

use crate::console::Target;
use crate::{stop, trigger};

/// Stop the agent and commit its work, until `lk resume`
#[derive(clap::Args)]
pub struct Args {
    /// run_000012, 12, a run's name, or `last`
    #[arg(value_name = "RUN", required_unless_present = "all")]
    run: Option<Target>,
    /// Pause no run, but every project's triggers, until `lk resume --all`
    #[arg(long, exclusive = true)]
    all: bool,
}

pub fn run(args: &Args) -> Result<ExitCode, Failure> {
    args.run.as_ref().map_or_else(|| trigger::switch::all(false), |run| stop::run(run, Runs::pause))
}
