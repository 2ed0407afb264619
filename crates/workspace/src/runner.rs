//! How git is started: in a sandbox, or directly.

use std::process::Command;

use baton_process::Limit;

/// Starts programs for a [`crate::Workspace`]. Git runs a repository's clean and smudge filters, so a
/// keeper starts it in the sandbox. The system's temporary folder must be writable from there.
pub trait Runner: Send + Sync {
    fn command(&self, program: &str) -> Command;

    /// When the programs that it starts are to be stopped.
    fn limit(&self) -> Limit {
        Limit::default()
    }
}

/// Starts programs as this process's plain children.
#[derive(Clone, Copy, Debug)]
pub struct Direct;

impl Runner for Direct {
    fn command(&self, program: &str) -> Command {
        Command::new(program)
    }
}
