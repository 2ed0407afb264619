//! `lk __status`: the status line of a run's conversation.

use std::process::ExitCode;

use baton_keeper::agent::Request;

pub fn run() -> ExitCode {
    let input = std::io::read_to_string(std::io::stdin()).unwrap_or_default();
    let line = super::ask_keeper(&Request::Status(input));
    baton::output::line(line.unwrap_or_else(|failure| failure.hint.unwrap_or(failure.message)));
    ExitCode::SUCCESS
}
