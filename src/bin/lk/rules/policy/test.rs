//! `lk policy test`: `explain`, with an exit status for scripts.

use std::process::ExitCode;

use baton::output;
use baton_core::call::Level;
use baton_core::failure::Failure;
use baton_policy::Verdict;
use clap::builder::{PossibleValuesParser, TypedValueParser};

use super::explain;
use super::query::Query;

/// Above every level's code, since the usual 1 would pass for `notify`.
const NOT_JUDGED: u8 = 4;

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    pub query: Query,
    /// The level that the call must have
    #[arg(long, value_name = "LEVEL", ignore_case = true, value_parser = level())]
    expect: Option<Level>,
}

fn level() -> impl TypedValueParser<Value = Level> {
    PossibleValuesParser::new(Level::ALL.map(Level::name))
        .try_map(|name| serde_json::from_value::<Level>(name.to_lowercase().into()))
}

pub fn run(verdict: Result<Verdict, Failure>, args: &Args) -> Result<ExitCode, Failure> {
    let level = verdict.and_then(|verdict| {
        explain::print(&verdict, args.query.json)?;
        Ok(verdict.ruling.level)
    });
    match (level, args.expect) {
        (Ok(level), None) => Ok(ExitCode::from(level as u8)),
        (Err(failure), None) => {
            output::report(&failure);
            Ok(ExitCode::from(NOT_JUDGED))
        }
        (Ok(level), Some(expected)) if level != expected => {
            Err(Failure::new(format!("expected {expected}, but the level is {level}")))
        }
        (level, Some(_)) => level.map(|_| ExitCode::SUCCESS),
    }
}
