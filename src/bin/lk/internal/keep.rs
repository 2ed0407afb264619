//! `lk __keep`: a run's keeper.

use std::process::ExitCode;

use baton_config::Home;
use baton_core::failure::Failure;
use baton_core::ids::RunId;

#[derive(clap::Args)]
pub struct Args {
    run: RunId,
}

pub fn run(args: Args) -> Result<ExitCode, Failure> {
    baton_keeper::keep(Home::locate()?, args.run, baton::here::environment())?;
    Ok(ExitCode::SUCCESS)
}
