//! `lk rerun`

use std::process::ExitCode;

use baton_core::failure::Failure;

use crate::console::Target;
use crate::run::Options;

/// Run a run's workflow again, as its file is now, with what fired it then
///
/// It is a run by hand, and is followed like one of `lk run`.
#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    run: Target,
    #[command(flatten)]
    options: Options,
}

pub fn run(args: Args) -> Result<ExitCode, Failure> {
    let (mut runs, id) = args.run.open()?;
    let new = runs.rerun(id)?;
    args.options.start(runs, new)
}
