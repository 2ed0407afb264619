//! `lk answer`

use std::process::ExitCode;

use baton::output;
use baton_core::failure::Failure;
use baton_core::run::Answer;
use baton_core::text::{self, gist};

use crate::console;

/// In characters.
const ANSWER_SHOWN: usize = 300;

/// Answer an agent's question
///
/// An item with several questions takes one answer for each, in order: `lk answer 7 tabs "port 80"`.
#[derive(clap::Args)]
pub struct Args {
    /// The item's number in `lk inbox`
    seq: u32,
    /// Your answer: an option, or any words
    #[arg(allow_hyphen_values = true, required = true)]
    text: Vec<String>,
}

pub fn run(args: Args) -> Result<ExitCode, Failure> {
    let (mut runs, given) = (console::open()?, args.text.len());
    let count = runs.item(args.seq)?.answer_count();
    if given > count {
        let (seq, answers) = (args.seq, text::count(count, "answer"));
        let message = format!(
            "item {seq} takes {answers}, not {given}: put an answer of several words in quotes\n"
        );
        clap::Error::raw(clap::error::ErrorKind::TooManyValues, message).exit();
    }
    let answer = gist(&args.text.join("; "), ANSWER_SHOWN);
    let item = runs.answer(args.seq, Answer::replying(args.text))?;
    output::line(format_args!("Answered {}: {answer}", item.run));
    Ok(ExitCode::SUCCESS)
}
