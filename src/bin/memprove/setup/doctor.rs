//! `memprove doctor`

use std::process::ExitCode;

use baton_config::Home;
use baton_core::failure::Failure;
use baton_engine::Engine;
use baton_engine::setup::SetupTarget;
use baton_tasks::doctor::examine;

use super::client::Choice;

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    client: Choice,
    /// Print the checks as JSON
    #[arg(long)]
    json: bool,
}

pub fn run(target: &SetupTarget, args: &Args) -> Result<ExitCode, Failure> {
    check(args.client.or_set_up(target), target, args.json)
}

pub fn check(engine: &dyn Engine, target: &SetupTarget, json: bool) -> Result<ExitCode, Failure> {
    baton::checks::print(&examine(engine, &Home::locate()?, target), json)
}
