//! `lk finish`

use std::process::ExitCode;

use baton::output;
use baton_core::failure::Failure;

use crate::console::Target;
use crate::render;

/// Stop supervising an attended run, and leave its pane open
///
/// The run is completed if it has a deliverable, and interrupted if not.
#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    run: Target,
}

pub fn run(args: Args) -> Result<ExitCode, Failure> {
    let (mut runs, id) = args.run.open()?;
    output::line(render::run::ended(&runs.finish(id)?.run));
    Ok(ExitCode::SUCCESS)
}
