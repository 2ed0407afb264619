//! Stopping a run, for `lk pause`, `lk finish` and `lk abort`.

use std::process::ExitCode;

use baton::output;
use baton_core::failure::Failure;
use baton_core::ids::RunId;
use baton_runs::{Outcome, Runs};

use crate::console::Target;
use crate::render;

pub fn run(
    target: &Target,
    stop: fn(&mut Runs, RunId) -> Result<Outcome, Failure>,
) -> Result<ExitCode, Failure> {
    let (mut runs, id) = target.open()?;
    let run = stop(&mut runs, id)?.run;
    output::line(render::run::ended(&runs.show(id)?.0, &run));
    Ok(ExitCode::SUCCESS)
}
