//! The commands, tested from outside. Only the model is scripted.

mod app;
mod architecture;
mod client;
mod codex;
mod crashes;
mod eval;
mod forge_triggers;
mod fuzz;
mod guide;
mod install;
mod landing;
mod launcher;
mod manual;
mod output;
mod parity;
mod portable;
mod postgres;
mod project;
mod proof;
mod pull_requests;
mod rules;
mod runs;
mod setup;
mod stored;
mod tasks;
mod workflows;

/// Makes a test for Claude Code and one for Codex out of a function that takes the engine.
macro_rules! on_both_engines {
    ($body:ident) => {
        mod $body {
            #[test]
            fn claude() {
                super::$body(baton_testkit::Engine::Claude);
            }

            #[test]
            fn codex() {
                super::$body(baton_testkit::Engine::Codex);
            }
        }
    };
}
use on_both_engines;

/// A number that a script can raise for a longer run of a seeded test.
fn setting(name: &str, default: u64) -> u64 {
    std::env::var(name).map_or(default, |value| value.parse().expect("a whole number"))
}
