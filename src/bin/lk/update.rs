//! `lk update`

use std::process::ExitCode;

use baton_core::failure::Failure;
use baton_core::run::Phase;

use crate::console::{self, Target};
use crate::wait;

/// Merge the moved base into a run, have the agent resolve any conflict, and check again
///
/// If the run goes on for that, this follows it and exits as `lk wait` does.
#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    run: Target,
    /// What to merge, if not the branch that the run started from
    #[arg(long, value_name = "REF")]
    onto: Option<String>,
    /// Return as soon as the merge is made or has stopped on a conflict
    #[arg(long)]
    detach: bool,
}

pub fn run(args: Args) -> Result<ExitCode, Failure> {
    let (mut runs, id) = args.run.open()?;
    let before = runs.read(id)?.position;
    let outcome = runs.update(id, args.onto)?;
    console::point_to_pane(&outcome);
    let went_on = outcome.run.status.phase == Phase::Live || outcome.run.status.resumed_at > before;
    if args.detach || !went_on {
        return Ok(ExitCode::SUCCESS);
    }
    wait::follow(&mut runs, id, before)
}
