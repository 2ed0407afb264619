//! `memprove end` and `memprove session end`

use std::process::ExitCode;

use baton_core::failure::Failure;
use baton_core::task::SessionRef;
use baton_tasks::Operation;

use crate::common::Common;

#[derive(clap::Args)]
pub struct Args {
    /// Why it ends
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    reason: Option<String>,
    #[command(flatten)]
    common: Common,
}

#[derive(clap::Subcommand)]
pub enum SessionCommand {
    /// End a Session whose agent is gone. The record says who ended it
    End {
        /// Its number or id
        #[arg(value_name = "K|ID")]
        target: SessionRef,
        /// It did not end by itself; needed for any Session but your own
        #[arg(long, requires = "reason")]
        abandoned: bool,
        #[command(flatten)]
        args: Args,
    },
}

pub fn run(Args { reason, common }: Args) -> Result<ExitCode, Failure> {
    common.run(Operation::End { session: None, abandoned: false, reason })
}

pub fn run_session(
    SessionCommand::End { target, abandoned, args }: SessionCommand,
) -> Result<ExitCode, Failure> {
    args.common.run(Operation::End { session: Some(target), abandoned, reason: args.reason })
}
