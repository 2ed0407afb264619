//! `lk hand-back`

use std::process::ExitCode;

use baton::output;
use baton_core::failure::Failure;

use crate::console::{self, Target};

/// Close your conversation, commit your changes, and let the agent go on with an account of them
#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    run: Target,
    /// What you did and why, for the commit and for the agent
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    summary: Option<String>,
}

pub fn run(args: Args) -> Result<ExitCode, Failure> {
    let (mut runs, id) = args.run.open()?;
    let outcome = runs.hand_back(id, args.summary)?;
    if !outcome.was_here {
        output::line(format_args!("{id} is back with its agent. `lk logs -f {id}` follows it."));
        console::point_to_pane(&outcome);
    }
    Ok(ExitCode::SUCCESS)
}
