//! `lk policy test`: `explain`, with an exit status for scripts.

use baton_core::call::Level;
use baton_core::failure::Failure;
use baton_policy::Verdict;
use clap::builder::{PossibleValuesParser, TypedValueParser};

use super::explain;
use super::query::Query;

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    pub query: Query,
    /// The level that the call must have
    #[arg(long, value_name = "LEVEL", ignore_case = true, value_parser = level())]
    expect: Level,
}

fn level() -> impl TypedValueParser<Value = Level> {
    PossibleValuesParser::new(Level::ALL.map(Level::name))
        .try_map(|name| serde_json::from_value::<Level>(name.to_lowercase().into()))
}

pub fn run(verdict: &Verdict, args: &Args) -> Result<(), Failure> {
    explain::print(verdict, args.query.json)?;
    if verdict.ruling.level == args.expect {
        return Ok(());
    }
    Err(Failure::new(format!(
        "expected {}, but the level is {}",
        args.expect, verdict.ruling.level
    )))
}
