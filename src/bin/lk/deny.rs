//! `lk deny`

use std::process::ExitCode;

use baton::output;
use baton_core::failure::Failure;
use baton_core::run::Answer;

use crate::console;

/// Refuse a held call: the agent is told, and goes on. A held run is aborted
#[derive(clap::Args)]
pub struct Args {
    /// The item's number in `lk inbox`
    seq: u32,
    /// What the agent is told
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    reason: Option<String>,
}

pub fn run(args: Args) -> Result<ExitCode, Failure> {
    let item = console::open()?.answer(args.seq, Answer::Deny { reason: args.reason })?;
    output::line(format_args!("Denied: {}", item.summary));
    Ok(ExitCode::SUCCESS)
}
