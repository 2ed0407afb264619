//! `memprove evidence`

use std::process::ExitCode;

use baton_core::failure::Failure;
use baton_tasks::{EvidenceRef, Operation};

use crate::common::Common;

#[derive(clap::Args)]
pub struct Args {
    /// r3, or last
    label: EvidenceRef,
    #[command(flatten)]
    common: Common,
}

pub fn run(Args { label, common }: Args) -> Result<ExitCode, Failure> {
    common.run(Operation::ShowEvidence(label))
}
