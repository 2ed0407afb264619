//! `lk report`

use std::process::ExitCode;
use std::time::Duration;

use baton::output;
use baton_core::failure::Failure;
use baton_runs::report::DEFAULT_PERIOD;

use crate::{console, render};

/// Show what has happened lately, what needs you, and what it cost
///
/// It has this project's runs of the last 24 hours, and older ones that still need you.
#[derive(clap::Args)]
pub struct Args {
    /// How far to look back, such as 12h or 3 days
    #[arg(long, value_name = "DURATION", value_parser = baton_config::parse_duration)]
    since: Option<Duration>,
    /// Take the runs of every project
    #[arg(long)]
    all: bool,
    /// Print an object with `runs`, each as `lk show --json` does, and `cost_usd`
    #[arg(long)]
    json: bool,
}

pub fn run(args: Args) -> Result<ExitCode, Failure> {
    let runs = console::open()?;
    let here = (!args.all).then(|| runs.here()).transpose()?;
    let project = here.as_ref().map(|here| &here.project().key);
    let report = runs.report(project, args.since.unwrap_or(DEFAULT_PERIOD))?;
    if args.json {
        let views: Vec<_> = report.entries.iter().map(|entry| &entry.view).collect();
        let (usage, is_known) = (report.usage, !report.usage.is_cost_unknown);
        output::json(&serde_json::json!({
            "runs": views,
            "cost_usd": is_known.then_some(usage.cost_usd),
            "reported_cost_usd": usage.cost_usd,
        }))?;
        return Ok(ExitCode::SUCCESS);
    }
    output::line(render::report::report(&report, args.all));
    let is_elsewhere = |run| !report.entries.iter().any(|entry| entry.view.summary.id == run);
    if runs.inbox()?.iter().any(|item| is_elsewhere(item.run)) {
        output::progress("Other projects have items in the inbox: `lk report --all`.");
    }
    Ok(ExitCode::SUCCESS)
}
