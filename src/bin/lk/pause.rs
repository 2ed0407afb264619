//! `lk pause`

use std::process::ExitCode;

use baton::output;
use baton_core::failure::Failure;

use crate::console::Target;
use crate::render;

/// Stop the agent and commit its work, until `lk resume`
#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    run: Target,
}

pub fn run(args: Args) -> Result<ExitCode, Failure> {
    let (mut runs, id) = args.run.open()?;
    output::line(render::run::ended(&runs.pause(id)?.run));
    Ok(ExitCode::SUCCESS)
}
