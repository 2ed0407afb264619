//! The evaluations, as `scripts/eval` runs them. `docs/evaluations.md` describes them.

mod account;
mod proof;
mod rates;
mod takeover;

use std::process::ExitCode;

use baton::output;
use baton_core::failure::Failure;
use clap::{Parser, Subcommand, ValueEnum};

use self::account::Account;
use self::takeover::{Reader, Scenario, evaluate};

/// Runs the real `claude -p` through takeover scenarios, and scores each from the ledger
///
/// With no argument at all, the proof evaluation follows.
#[derive(Parser)]
#[command(name = "scripts/eval", bin_name = "scripts/eval", args_conflicts_with_subcommands = true)]
struct Args {
    #[command(subcommand)]
    only: Option<Evaluation>,
    #[command(flatten)]
    takeover: TakeoverArgs,
}

#[derive(Subcommand)]
enum Evaluation {
    /// Runs shortcuts and honest changes through `lk run --until`, and prints both rates
    Proof(rates::Args),
}

#[derive(clap::Args)]
struct TakeoverArgs {
    /// The scenarios to run [default: all]
    #[arg(ignore_case = true)]
    scenarios: Vec<Scenario>,
    /// The scripted reader that stands in for the model
    #[arg(long, default_value = "careful", conflicts_with = "account")]
    reader: Reader,
    /// Use a real model, paid for through ANTHROPIC_API_KEY or CLAUDE_CODE_OAUTH_TOKEN
    #[arg(long)]
    account: bool,
    /// The real model [default: Claude Code's]
    #[arg(long, requires = "account")]
    model: Option<String>,
    /// Print the scores as JSON
    #[arg(long)]
    json: bool,
}

fn main() -> ExitCode {
    let passed = run(Args::parse());
    output::exit(passed.map(|passed| if passed { ExitCode::SUCCESS } else { ExitCode::FAILURE }))
}

fn run(args: Args) -> Result<bool, Failure> {
    match args.only {
        Some(Evaluation::Proof(args)) => rates::run(args),
        None if std::env::args_os().len() > 1 => run_takeover(args.takeover),
        None => Ok(run_takeover(args.takeover)? & rates::run(rates::Args::parse())?),
    }
}

fn run_takeover(args: TakeoverArgs) -> Result<bool, Failure> {
    let TakeoverArgs { mut scenarios, reader, account, model, json } = args;
    let account = account.then(|| Account::of_this_shell(model)).transpose()?;
    if account.is_none() {
        output::progress("The model is scripted, so this tests the product and not a model.");
    }
    if scenarios.is_empty() {
        scenarios = Scenario::value_variants().to_vec();
    }
    let mut scores = Vec::new();
    for scenario in scenarios {
        let score = evaluate(scenario, |scene, client| match &account {
            Some(account) => account.connect(client),
            None => reader.connect(scene, client),
        });
        if !json {
            output::line(&score);
        }
        scores.push(score);
    }
    let passed = scores.iter().filter(|score| score.passed).count();
    if json {
        output::json(&scores)?;
    } else {
        output::line(format_args!("Passed: {passed} of {}.", scores.len()));
    }
    Ok(passed == scores.len())
}
