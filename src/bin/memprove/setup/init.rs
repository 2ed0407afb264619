//! `memprove init`

use std::process::ExitCode;

use baton::output;
use baton_core::failure::Failure;
use baton_tasks::install::Site;

use super::{doctor, install};

pub fn run(site: &Site, args: &install::Args) -> Result<ExitCode, Failure> {
    install::run(site, args)?;
    output::line("");
    doctor::run(site, &doctor::Args::default())
}
