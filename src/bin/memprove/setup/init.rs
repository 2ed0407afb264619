//! `memprove init`

use std::process::ExitCode;

use baton::output;
use baton_core::failure::Failure;
use baton_engine::setup::SetupTarget;

use super::{doctor, install};

pub fn run(target: &SetupTarget, args: &install::Args) -> Result<ExitCode, Failure> {
    install::run(target, args)?;
    output::line("");
    doctor::check(args.client.or_installed(), target, false)
}
