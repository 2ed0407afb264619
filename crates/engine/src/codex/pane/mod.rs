//! Codex in a terminal.

use std::path::Path;

use baton_core::failure::Failure;
use baton_core::project::Project;

use super::files::Files;
use crate::traits::{Connection, LaunchRequest, PreparedEngine, StatusFolder};

pub fn launch(_: &Path, _: &Files, _: LaunchRequest<'_>) -> Result<PreparedEngine, Failure> {
    Err(Failure::new("Baton can't open Codex in a terminal").hint("run it headless"))
}

pub fn reconnect(workdir: &Path, _: StatusFolder<'_>) -> Box<dyn Connection> {
    super::headless::connect(workdir)
}

pub fn notice(_: &Files, _: &Project) -> Option<String> {
    None
}
