//! `lk adopt`

use std::process::ExitCode;

use baton_core::failure::Failure;
use baton_runs::{NewRun, Origin};

use crate::console;
use crate::run::Options;

/// Turn a conversation that you started in plain `claude` or `codex` into a run
///
/// A fork of the conversation goes on in a worktree that has your working copy as it is now. Your
/// own conversation and checkout stay as they are.
#[derive(clap::Args)]
pub struct Args {
    /// Its id or name, if not this folder's latest
    conversation: Option<String>,
    #[command(flatten)]
    options: Options,
}

pub fn run(args: Args) -> Result<ExitCode, Failure> {
    let new = NewRun { origin: Origin::Conversation(args.conversation), ..NewRun::default() };
    args.options.start(console::open()?, new)
}
