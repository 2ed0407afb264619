//! `lk abort`

use std::process::ExitCode;

use baton::output;
use baton_core::failure::Failure;

use crate::console::Target;
use crate::render;

/// End a run for good. Its work is committed and stays on its branch
#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    run: Target,
}

pub fn run(args: Args) -> Result<ExitCode, Failure> {
    let (mut runs, id) = args.run.open()?;
    output::line(render::run::ended(&runs.abort(id)?.run));
    Ok(ExitCode::SUCCESS)
}
