//! `lk trigger`, and the commands that switch triggers off and on.

mod explain;
mod fire;
pub mod switch;

use std::process::ExitCode;

use baton_core::failure::Failure;

/// Fire a workflow from another program, or see what fires it
#[derive(clap::Args)]
pub struct Args {
    #[command(subcommand)]
    verb: Verb,
}

#[derive(clap::Subcommand)]
enum Verb {
    Fire(fire::Args),
    Explain(explain::Args),
}

impl Args {
    /// Whether only the person may use this.
    pub fn decides(&self) -> bool {
        matches!(self.verb, Verb::Fire(_))
    }
}

pub fn run(args: Args) -> Result<ExitCode, Failure> {
    match args.verb {
        Verb::Fire(args) => fire::run(args),
        Verb::Explain(args) => explain::run(args),
    }
}
