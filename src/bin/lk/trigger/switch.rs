//! `lk enable`, `lk disable`, `lk pause --all` and `lk resume --all`

use std::process::ExitCode;

use baton::output;
use baton_config::{Home, workflow};
use baton_core::failure::Failure;

use crate::console;

#[derive(clap::Args)]
pub struct Args {
    /// A file of .loopkeep/workflows/, by name
    workflow: String,
}

pub fn workflow(args: &Args, on: bool) -> Result<ExitCode, Failure> {
    let (here, home) = (console::open()?.here()?, Home::locate()?);
    let name = workflow::find(&home, here.project(), &args.workflow)?.name;
    console::triggers()?.switch(Some((&here.project().root, &name)), on)?;
    if on {
        output::line(format_args!(
            "{name} is enabled. `lk trigger explain {name}` says what fires it."
        ));
        if !workflow::Switch::all(&home).is_on() {
            output::warn("all triggers are paused: lk resume --all");
        }
    } else {
        output::line(format_args!(
            "{name} is disabled. That stops only its triggers: its runs go on."
        ));
    }
    Ok(ExitCode::SUCCESS)
}

pub fn all(on: bool) -> Result<ExitCode, Failure> {
    console::triggers()?.switch(None, on)?;
    if on {
        output::line("Triggers fire again, but for those of disabled workflows.");
        console::warn_without_daemon("nothing fires")?;
    } else {
        output::line("No trigger fires until `lk resume --all`. Runs go on.");
    }
    Ok(ExitCode::SUCCESS)
}
