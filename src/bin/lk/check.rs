//! `lk check`

use std::process::ExitCode;

use baton::output;
use baton_core::failure::Failure;
use baton_core::run::ProofLevel;
use baton_runs::{CheckFailure, RunView};
use serde::Serialize;

use crate::console::Target;
use crate::render;

/// Run a run's check now, and confirm a pass on a fresh copy of its commit
///
/// The run's work is committed first. Exits 0 if the proof is `confirmed` and of the present content.
#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    run: Target,
    /// Print the run as `lk show --json` does, with the check's `failure`
    #[arg(long)]
    json: bool,
}

#[derive(Serialize)]
struct Report {
    #[serde(flatten)]
    view: RunView,
    failure: Option<CheckFailure>,
}

pub fn run(args: Args) -> Result<ExitCode, Failure> {
    let (mut runs, id) = args.run.open()?;
    runs.check(id, |logged, seq| {
        render::event::progress(&logged, seq).into_iter().for_each(output::progress);
    })?;
    let (view, run) = runs.show(id)?;
    let failure = run.goal.as_ref().and_then(CheckFailure::of);
    let proof = view.summary.proof.as_ref().filter(|proof| proof.current && failure.is_none());
    let is_confirmed = proof.is_some_and(|proof| proof.level == ProofLevel::Confirmed);
    if args.json {
        output::json(&Report { view, failure })?;
    } else {
        output::line(render::run::findings(&view, &run).join("\n"));
        match failure {
            Some(failure) => output::line(render::proof::failure(&failure)),
            None if proof.is_none() => output::line(format_args!(
                "Not confirmed: it passed, but that is no proof of the present content. `lk show \
                 {id}` says where the run stands."
            )),
            None => {}
        }
    }
    Ok(if is_confirmed { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}
