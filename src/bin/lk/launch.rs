//! `lk __launch`: the launcher, as a keeper or a pane starts it.

use std::process::ExitCode;

use baton_core::failure::Failure;

#[derive(clap::Args)]
pub struct Args {}

pub fn run(_: Args) -> Result<ExitCode, Failure> {
    Err(Failure::new("there is no launcher yet"))
}
