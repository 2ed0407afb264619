//! The takeover evaluation, as `scripts/eval` runs it. `docs/takeover-eval.md` describes it.

mod account;
mod evaluation;

use std::process::ExitCode;

use baton::output;
use baton_core::failure::Failure;
use clap::{Parser, ValueEnum};

use self::account::Account;
use self::evaluation::{Reader, Scenario, evaluate};

/// Runs the real `claude -p` through takeover scenarios, and scores each from the ledger
#[derive(Parser)]
#[command(name = "scripts/eval", bin_name = "scripts/eval")]
struct Args {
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
    output::exit(run(Args::parse()))
}

fn run(Args { mut scenarios, reader, account, model, json }: Args) -> Result<ExitCode, Failure> {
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
    Ok(if passed == scores.len() { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}
