//! `lk workflows`

use std::process::ExitCode;

use baton::output;
use baton_core::failure::Failure;
use baton_core::text::{gist, one_line};
use baton_ledger::firings::Firing;
use baton_runs::TriggerEvent;
use baton_runs::workflows::WorkflowInfo;
use jiff::Timestamp;

use crate::console;
use crate::render::table::table;

const LATEST: u32 = 50;

/// List this project's workflows, each with its next and last firing
///
/// A workflow is a file .loopkeep/workflows/NAME.md. Exits 1 if one of them has an error.
#[derive(clap::Args)]
pub struct Args {
    /// List this workflow's latest 50 firings instead, the skipped ones too
    name: Option<String>,
    /// Print an array
    #[arg(long)]
    json: bool,
}

pub fn run(args: Args) -> Result<ExitCode, Failure> {
    let runs = console::open()?;
    let here = runs.here()?;
    if let Some(name) = &args.name {
        let firings = runs.firings(here.project(), name, LATEST)?;
        if args.json {
            output::json(&firings)?;
        } else if firings.is_empty() {
            output::progress(format_args!(
                "It has not fired yet. `lk trigger explain {}` says what fires it.",
                one_line(name)
            ));
        } else {
            output::line(table(
                &["FIRING", "WHEN", "TRIGGER", "OUTCOME"],
                firings.iter().map(firing),
            ));
        }
        return Ok(ExitCode::SUCCESS);
    }
    let mut warnings = Vec::new();
    let all = runs.workflows(here.project(), &mut warnings)?;
    warnings.iter().for_each(|warning| output::warn(warning));
    if args.json {
        output::json(&all)?;
    } else {
        show(&all)?;
    }
    let is_broken = all.iter().any(|listed| listed.error.is_some());
    Ok(if is_broken { ExitCode::FAILURE } else { ExitCode::SUCCESS })
}

fn show(all: &[WorkflowInfo]) -> Result<(), Failure> {
    if all.is_empty() {
        output::progress("No workflows yet. Each is a file .loopkeep/workflows/NAME.md.");
        return Ok(());
    }
    output::line(table(
        &["WORKFLOW", "TRIGGERS", "NEXT FIRING", "LAST FIRING"],
        all.iter().map(row),
    ));
    for listed in all {
        listed.warnings.iter().for_each(|warning| output::warn(warning));
        listed.error.iter().for_each(output::report);
    }
    let mut triggered = all.iter().filter(|listed| !listed.triggers.is_empty()).peekable();
    if triggered.peek().is_some() {
        console::warn_without_daemon("nothing fires")?;
    }
    if all.iter().any(|listed| listed.paused) {
        output::warn("all triggers are paused: lk resume --all");
    }
    if triggered.any(|listed| !listed.trusted) {
        output::warn("a workflow fires only once it is trusted as it is now: lk trust");
    }
    Ok(())
}

fn row(listed: &WorkflowInfo) -> Vec<String> {
    let triggers: Vec<_> = listed.triggers.iter().map(|trigger| gist(trigger, 50)).collect();
    let (triggers, next) = match listed.next_firing {
        _ if listed.error.is_some() => ("has an error".into(), "-".into()),
        _ if triggers.is_empty() && !listed.blocked_triggers.is_empty() => {
            ("blocked".into(), "-".into())
        }
        _ if triggers.is_empty() => ("manual".into(), "-".into()),
        _ if listed.blocked.is_some() => (triggers.join("\n"), "blocked".into()),
        _ if !listed.enabled => (triggers.join("\n"), "disabled".into()),
        _ if listed.paused => (triggers.join("\n"), "paused".into()),
        _ if !listed.trusted => (triggers.join("\n"), "not trusted".into()),
        next => (triggers.join("\n"), next.map_or("on an event".into(), utc)),
    };
    let last = listed.last_firing.as_ref().map_or("-".into(), |last| {
        format!("{}, {}", utc(last.time), gist(&last.fired.outcome.to_string(), 70))
    });
    vec![one_line(&listed.name).into_owned(), triggers, next, last]
}

fn firing(firing: &Firing) -> Vec<String> {
    vec![
        firing.number.to_string(),
        utc(firing.time),
        TriggerEvent::of(firing).map_or("unknown", |event| event.type_name()).to_owned(),
        one_line(&firing.fired.outcome.to_string()).into_owned(),
    ]
}

fn utc(time: Timestamp) -> String {
    time.strftime("%Y-%m-%d %H:%M UTC").to_string()
}
