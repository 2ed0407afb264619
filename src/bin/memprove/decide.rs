//! `memprove decide`

use std::process::ExitCode;

use baton_core::failure::Failure;
use baton_core::task::StatementNumber;
use baton_tasks::{Decision, Operation};

use crate::common::Common;

#[derive(clap::Args)]
pub struct Args {
    /// What was decided
    text: String,
    /// Why, so that the next holder need not weigh it again
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    rationale: Option<String>,
    /// A statement that this replaces
    #[arg(long, value_name = "N", value_delimiter = ',')]
    supersedes: Vec<StatementNumber>,
    #[command(flatten)]
    common: Common,
}

pub fn run(Args { text, rationale, supersedes, common }: Args) -> Result<ExitCode, Failure> {
    common.run(Operation::Decide(Decision { text, rationale, supersedes }))
}
