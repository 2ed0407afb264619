//! `lk answer`

use std::process::ExitCode;

use baton::output;
use baton_core::failure::Failure;
use baton_core::run::Answer;

use crate::console;

/// Answer an agent's question
#[derive(clap::Args)]
pub struct Args {
    /// The item's number in `lk inbox`
    seq: u32,
    /// Your answer
    #[arg(allow_hyphen_values = true)]
    text: String,
}

pub fn run(args: Args) -> Result<ExitCode, Failure> {
    let item = console::open()?.answer(args.seq, Answer::Reply { text: args.text })?;
    output::line(format_args!("Answered: {}", item.summary));
    Ok(ExitCode::SUCCESS)
}
