//! `lk logs`

use std::process::ExitCode;

use baton::output;
use baton_core::failure::Failure;
use baton_ledger::LoggedEvent;

use crate::console::Target;
use crate::render;

/// Print what has happened in a run
#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    run: Target,
    /// Go on printing until the run ends
    #[arg(short, long)]
    follow: bool,
    /// Print every event, one JSON object a line
    #[arg(long)]
    json: bool,
}

pub fn run(args: Args) -> Result<ExitCode, Failure> {
    let (mut runs, id) = args.run.open()?;
    let print = |logged: LoggedEvent<'_>, seq| {
        let line = if args.json {
            Some(render::event::json(&logged))
        } else {
            render::event::log(&logged, seq)
        };
        line.into_iter().for_each(output::line);
    };
    if args.follow {
        runs.follow(id, None, print)?;
    } else {
        runs.replay(id, print)?;
    }
    if !args.json
        && let Some(proof) = runs.show(id)?.0.summary.proof
    {
        output::line(format_args!("The proof is {}.", render::proof::proof(&proof, "present").0));
    }
    Ok(ExitCode::SUCCESS)
}
