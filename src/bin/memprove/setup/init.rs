//! `memprove init`

use std::process::ExitCode;

use baton::output;
use baton_core::failure::Failure;
use baton_engine::Engine;
use baton_engine::setup::SetupTarget;

use super::{doctor, install};

pub fn run(
    engine: &dyn Engine,
    target: &SetupTarget,
    args: &install::Args,
) -> Result<ExitCode, Failure> {
    install::run(engine, target, args)?;
    output::line("");
    doctor::run(engine, target, &doctor::Args::default())
}
