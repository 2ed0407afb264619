//! Work on a small Python project changes hands: agent to person to agent, and agent to agent.
//! `scripts/demo` runs this. Each claim is checked, and one that does not hold ends the demo.

mod fallback;
mod narration;
mod project;
mod runs;
mod shortcut;
mod unattended;

use std::process::ExitCode;
use std::time::Instant;

use baton_testkit::interrupt;

use crate::narration::{heading, say};

fn main() -> ExitCode {
    interrupt::catch_signals();
    match std::panic::catch_unwind(play) {
        Ok(()) => ExitCode::SUCCESS,
        Err(_) if interrupt::is_requested() => ExitCode::from(130),
        Err(_) => {
            eprintln!("\nThe demo stopped: its last step did not hold. What it saw is above.");
            ExitCode::FAILURE
        }
    }
}

fn play() {
    let start = Instant::now();
    heading("Baton: work changes hands, with nothing lost and nothing claimed without proof");
    say("THE MODEL IS SCRIPTED. Its replies are written in examples/demo and served from this \
         machine, so you need no account. The person's typing is scripted too. The rest is real: \
         Claude Code, Codex, git, tmux, `lk` and `memprove`, in a scratch folder with a home of its own.");
    say("The project is fairshare, a Python package that splits a bill. It has two bugs.");

    let repository = project::fairshare().build();
    shortcut::is_caught(&repository);
    runs::a_rule_holds_a_call(&repository);
    runs::you_take_over(&repository);
    runs::you_hand_back(&repository);
    runs::in_a_plain_folder(&project::fairshare().plain().build());
    unattended::a_fresh_agent_takes_over(&repository);
    drop(repository);
    fallback::codex_finishes(project::fairshare());

    heading(&format!("All seven steps held, in {} seconds", start.elapsed().as_secs()));
    say("The scratch folders and their processes are gone. To try it on your own project, with \
         your own Claude Code, follow docs/guide.md. In short:");
    narration::suggest("cargo install --locked --path .");
    narration::suggest("cd YOUR-PROJECT && lk run -p \"Fix the failing test\"");
}
