//! `memprove doctor`

use std::process::ExitCode;

use baton_config::Home;
use baton_core::failure::Failure;
use baton_engine::Engine;
use baton_engine::setup::SetupTarget;
use baton_tasks::doctor::examine;

#[derive(Default, clap::Args)]
pub struct Args {
    /// Print the checks as JSON
    #[arg(long)]
    json: bool,
}

pub fn run(engine: &dyn Engine, target: &SetupTarget, args: &Args) -> Result<ExitCode, Failure> {
    baton::checks::print(&examine(engine, &Home::locate()?, target), args.json)
}
