//! `lk __hook`: carries one hook's input to the keeper, and prints its answer.

use std::io::{Read, Write};
use std::process::ExitCode;

use baton_keeper::agent::Request;
use baton_keeper::channel;

/// The exit code with which a hook blocks a call.
const BLOCK: u8 = 2;

pub fn run() -> ExitCode {
    let Ok(input) = std::io::read_to_string(std::io::stdin().take(channel::LIMIT)) else {
        return ExitCode::from(BLOCK);
    };
    let printed = super::ask_keeper(&Request::Hook(input.clone())).unwrap_or_else(|failure| {
        baton_engine::of_this_run()
            .hook_failure(&input, &format!("Baton blocked this call: {failure}"))
    });
    if let Some(reason) = baton_engine::of_this_run().hook_refusal(&printed) {
        let _ = std::io::stderr().write_all(reason.as_bytes());
        return ExitCode::from(BLOCK);
    }
    // Output that is cut short would count as no objection.
    let mut stdout = std::io::stdout();
    match stdout.write_all(printed.as_bytes()).and_then(|()| stdout.flush()) {
        Ok(()) => ExitCode::SUCCESS,
        Err(_) => ExitCode::from(BLOCK),
    }
}
