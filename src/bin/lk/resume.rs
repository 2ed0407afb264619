//! `lk resume`

use std::process::ExitCode;

use baton::output;
use baton_core::failure::Failure;
use baton_runs::Resume;

use crate::console::{self, Target};
use crate::model::ModelArgs;
use crate::{prompt, trigger};

/// Let a paused or ended run go on in the same conversation
///
/// It keeps its model and effort, unless you give new ones, which it then keeps.
#[derive(clap::Args)]
pub struct Args {
    /// run_000012, 12, a run's name, or `last`
    #[arg(value_name = "RUN", required_unless_present = "all")]
    run: Option<Target>,
    /// Resume no run, but the triggers that `lk pause --all` has paused
    #[arg(long, exclusive = true)]
    all: bool,
    /// A follow-up; `-` reads it from standard input. A completed or aborted run needs one, or `--until`
    #[arg(short, long, allow_hyphen_values = true)]
    prompt: Option<String>,
    /// A check in place of the run's own. This also works on a live or completed headless run
    #[arg(long, value_name = "CMD")]
    until: Option<String>,
    #[command(flatten)]
    model: ModelArgs,
    /// A new limit for the whole run: time=4h, steps=off. Can be repeated
    #[arg(long, value_name = "KEY=VALUE")]
    budget: Vec<String>,
}

pub fn run(args: Args) -> Result<ExitCode, Failure> {
    let Some(run) = args.run else { return trigger::switch::all(true) };
    let (mut runs, id) = run.open()?;
    let (prompt, model) = (prompt::resolve(args.prompt)?, args.model.into());
    let outcome =
        runs.resume(id, Resume { prompt, budget: args.budget, until: args.until, model })?;
    if let Some(waits_for) = outcome.run.queued_for() {
        output::line(format_args!("{id} is queued again: {waits_for}."));
    } else if !outcome.was_here {
        output::line(format_args!("{id} goes on. `lk logs -f {id}` follows it."));
        console::point_to_pane(&outcome);
    }
    Ok(ExitCode::SUCCESS)
}
