//! Runs on the real Codex.

mod gate;
mod headless;
mod pane;
mod setup;

/// Makes a test for each kind of Codex's models out of a function that takes the engine.
macro_rules! on_both_models {
    ($body:ident) => {
        mod $body {
            #[test]
            fn in_code_mode() {
                super::$body(baton_testkit::Engine::Codex);
            }

            #[test]
            fn directly() {
                super::$body(baton_testkit::Engine::CodexDirect);
            }
        }
    };
}
use on_both_models;
