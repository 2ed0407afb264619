//! `lk show`

use std::process::ExitCode;

use baton::output;
use baton_core::failure::Failure;
use baton_core::launch::FloorLevel;

use crate::console::Target;
use crate::render;

/// Show where a run stands
#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    run: Target,
    /// Print it as JSON
    #[arg(long)]
    json: bool,
}

pub fn run(args: Args) -> Result<ExitCode, Failure> {
    let (runs, id) = args.run.open()?;
    let (view, run) = runs.show(id)?;
    if args.json {
        output::json(&view)?;
    } else {
        let obstacle = (run.conversation.floor == Some(FloorLevel::Gate))
            .then(|| runs.floor_obstacle())
            .flatten();
        let items: Vec<_> = runs.inbox()?.into_iter().filter(|item| item.run == id).collect();
        output::line(render::run::details(&view, &run, runs.directions(&run), obstacle, &items));
    }
    Ok(ExitCode::SUCCESS)
}
