//! `memprove doctor`

use std::process::ExitCode;

use baton_core::failure::Failure;
use baton_tasks::install::Site;
use baton_tasks::install::doctor::examine;

#[derive(Default, clap::Args)]
pub struct Args {
    /// Print the checks as JSON
    #[arg(long)]
    json: bool,
}

pub fn run(site: &Site, args: &Args) -> Result<ExitCode, Failure> {
    baton::checks::print(&examine(site), args.json)
}
