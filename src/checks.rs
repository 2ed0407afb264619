//! The report of either `doctor`.

use std::process::ExitCode;

use baton_core::failure::Failure;
use baton_core::text::one_line;
use baton_engine::check::{Check, Report, Status};

use crate::output::{self, BAD, GOOD, WARN};

pub fn print(report: &Report, json: bool) -> Result<ExitCode, Failure> {
    if json {
        output::json(report)?;
    } else {
        report.checks.iter().for_each(line);
    }
    Ok(if report.ok { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

fn line(Check { name, status, detail, fix }: &Check) {
    let (style, word) = match status {
        Status::Ok => (GOOD, "ok"),
        Status::Warn => (WARN, "warn"),
        Status::Fail => (BAD, "FAIL"),
    };
    let fix = fix.as_ref().map(|fix| format!("; fix: {}", one_line(fix))).unwrap_or_default();
    output::line(format_args!("{style}{word:4}{style:#}  {name:11}  {}{fix}", one_line(detail)));
}
