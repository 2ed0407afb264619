//! `lk take-over`

use std::process::ExitCode;

use baton::output;
use baton_core::failure::Failure;
use baton_core::text::one_line;

use crate::console::{self, Target};

/// Stop the agent, commit its work, and open its conversation for you
///
/// Policy steps aside and the engine's own prompts apply; Baton's own files stay protected. The
/// conversation opens in a pane if there is a multiplexer, else in this terminal. Inside tmux, this
/// goes to that pane.
#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    run: Target,
    /// Use this terminal, even if there is a multiplexer
    #[arg(long)]
    here: bool,
}

pub fn run(args: Args) -> Result<ExitCode, Failure> {
    let (mut runs, id) = args.run.open()?;
    let outcome = runs.take_over(id, args.here)?;
    if !outcome.was_here {
        let workdir = outcome.run.spec.workdir.to_string_lossy();
        output::line(format_args!("{id} is yours. Its files are in {}", one_line(&workdir)));
        if !runs.go_to_pane(&outcome.run) {
            console::point_to_pane(&outcome);
        }
        output::progress(format_args!(
            "When you are done: /exit in the pane, or `lk hand-back {id} --summary TEXT`."
        ));
    }
    Ok(ExitCode::SUCCESS)
}
