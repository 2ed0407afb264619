//! `lk runs`

use std::process::ExitCode;

use baton::output;
use baton_core::failure::Failure;

use crate::{console, render};

const LATEST: u32 = 50;

/// List the latest 50 runs, newest first
#[derive(clap::Args)]
pub struct Args {
    /// List every run
    #[arg(long)]
    all: bool,
    /// Print an array of runs, each as `lk show --json` does
    #[arg(long)]
    json: bool,
}

pub fn run(args: Args) -> Result<ExitCode, Failure> {
    let runs = console::open()?;
    let views = runs.list((!args.all).then_some(LATEST))?;
    if args.json {
        output::json(&views)?;
    } else if views.is_empty() {
        output::progress("No runs yet. `lk run -p PROMPT` starts one.");
    } else {
        output::line(render::table::runs(&views, &runs.merged_by_hand(&views)));
    }
    Ok(ExitCode::SUCCESS)
}
