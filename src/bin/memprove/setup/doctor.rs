//! `memprove doctor`

use std::process::ExitCode;

use baton::output::{self, BAD, GOOD, WARN};
use baton_core::failure::Failure;
use baton_core::text::one_line;
use baton_tasks::install::Site;
use baton_tasks::install::doctor::{Check, Status, examine};

#[derive(Default, clap::Args)]
pub struct Args {
    /// Print the checks as JSON
    #[arg(long)]
    json: bool,
}

pub fn run(site: &Site, args: &Args) -> Result<ExitCode, Failure> {
    let report = examine(site);
    if args.json {
        output::json(&report)?;
    } else {
        report.checks.iter().for_each(print);
    }
    Ok(if report.ok { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

fn print(Check { name, status, detail, fix }: &Check) {
    let (style, word) = match status {
        Status::Ok => (GOOD, "ok"),
        Status::Warn => (WARN, "warn"),
        Status::Fail => (BAD, "FAIL"),
    };
    let fix = fix.as_ref().map(|fix| format!("; fix: {}", one_line(fix))).unwrap_or_default();
    output::line(format_args!("{style}{word:4}{style:#}  {name:11}  {}{fix}", one_line(detail)));
}
