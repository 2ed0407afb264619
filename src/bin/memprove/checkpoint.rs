//! `memprove checkpoint create`

use std::process::ExitCode;

use baton_core::failure::Failure;
use baton_core::task::StatementNumber;
use baton_tasks::{Checkpoint, EvidenceRef, Fact, Operation, Withdrawal};
use clap::ArgMatches;

use crate::common::Common;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Record a batch of statements: all of them, or none
    Create(Args),
}

#[derive(clap::Args)]
pub struct Args {
    /// Something that a command has shown; follow it with its --evidence
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    fact: Vec<String>,
    /// Passed Evidence for the --fact or --reaffirm before it: r3, or last
    #[arg(long, value_name = "LABEL", value_delimiter = ',')]
    evidence: Vec<EvidenceRef>,
    /// Something left to do or to find out
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    open: Vec<String>,
    /// What the next holder should do first; it replaces the last one
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    next: Option<String>,
    /// A statement that these replace
    #[arg(long, value_name = "N", value_delimiter = ',')]
    supersedes: Vec<StatementNumber>,
    /// A statement that is wrong, or an open item that is done
    #[arg(long, value_name = "N", value_delimiter = ',', requires = "withdraw_reason")]
    withdraw: Vec<StatementNumber>,
    /// Why: one for all of --withdraw, or one for each
    #[arg(long, value_name = "TEXT", requires = "withdraw", allow_hyphen_values = true)]
    withdraw_reason: Vec<String>,
    /// A fact whose command has passed again, on the present content
    #[arg(long, value_name = "N", value_delimiter = ',')]
    reaffirm: Vec<StatementNumber>,
    /// Reaffirm every fact whose command has passed again
    #[arg(long)]
    reaffirm_all: bool,
    #[command(flatten)]
    common: Common,
}

pub fn run(Command::Create(args): Command, matches: &ArgMatches) -> Result<ExitCode, Failure> {
    let Args { fact, evidence, open, next, supersedes, reaffirm, reaffirm_all, common, .. } = args;
    let mut facts: Vec<_> =
        fact.into_iter().map(|text| Fact { text, evidence: Vec::new() }).collect();
    let mut reaffirm_on = Vec::new();
    let (fact_places, reaffirm_places) = (places(matches, "fact"), places(matches, "reaffirm"));
    for (cited, place) in evidence.into_iter().zip(places(matches, "evidence")) {
        let before = |places: &[usize]| places.iter().copied().rfind(|other| *other < place);
        let earlier_facts = fact_places.partition_point(|other| *other < place);
        match facts.get_mut(earlier_facts.saturating_sub(1)) {
            Some(fact) if before(&fact_places) >= before(&reaffirm_places) => {
                fact.evidence.push(cited)
            }
            _ => reaffirm_on.push(cited),
        }
    }
    if args.withdraw_reason.len() > 1 && args.withdraw_reason.len() != args.withdraw.len() {
        return Err(Failure::new("the reasons do not pair up with the statements to withdraw")
            .hint("give one `--withdraw-reason` for all, or one for each"));
    }
    let reasons = args.withdraw.into_iter().zip(args.withdraw_reason.into_iter().cycle());
    let withdraw = reasons.map(|(statement, reason)| Withdrawal { statement, reason }).collect();
    common.run(Operation::Checkpoint(Checkpoint {
        facts,
        open,
        next,
        supersedes,
        withdraw,
        reaffirm,
        reaffirm_on,
        reaffirm_all,
    }))
}

/// Where on the command line each value of an option stands, which clap's derived types forget.
fn places(matches: &ArgMatches, option: &str) -> Vec<usize> {
    match matches.subcommand() {
        Some((_, inner)) => places(inner, option),
        None => matches.indices_of(option).into_iter().flatten().collect(),
    }
}
