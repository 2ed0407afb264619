//! `lk resume`

use std::process::ExitCode;

use baton::output;
use baton_core::failure::Failure;
use baton_runs::Resume;

use crate::console::{self, Target};

/// Let a paused or ended run go on in the same conversation
#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    run: Target,
    /// A follow-up. A completed or aborted run needs one, or `--until`
    #[arg(short, long, allow_hyphen_values = true)]
    prompt: Option<String>,
    /// A check in place of the run's own. This also works on a live or completed headless run
    #[arg(long, value_name = "CMD")]
    until: Option<String>,
    /// A new limit for the whole run: time=4h, steps=off. Can be repeated
    #[arg(long, value_name = "KEY=VALUE")]
    budget: Vec<String>,
}

pub fn run(args: Args) -> Result<ExitCode, Failure> {
    let (mut runs, id) = args.run.open()?;
    let outcome =
        runs.resume(id, Resume { prompt: args.prompt, budget: args.budget, until: args.until })?;
    if !outcome.was_here {
        output::line(format_args!("{id} goes on. `lk logs -f {id}` follows it."));
        console::point_to_pane(&outcome);
    }
    Ok(ExitCode::SUCCESS)
}
