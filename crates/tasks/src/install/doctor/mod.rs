//! Checks that Claude Code, started here, would reach memprove and the ledger.

mod layers;
mod machine;
mod sandbox;
mod wiring;

use baton_core::failure::Failure;
use serde::Serialize;

use self::layers::Layers;
use super::Site;

#[derive(Debug, Serialize)]
pub struct Report {
    /// No check failed; there may be warnings.
    pub ok: bool,
    pub checks: Vec<Check>,
}

#[derive(Debug, Serialize)]
pub struct Check {
    pub name: &'static str,
    pub status: Status,
    pub detail: String,
    pub fix: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Status {
    Ok,
    /// It works, though not for every use.
    Warn,
    Fail,
}

/// What a check found, short of a failure.
enum Finding {
    Good(String),
    Doubt(Failure),
}

type Outcome = Result<Finding, Failure>;

fn good(detail: impl Into<String>) -> Outcome {
    Ok(Finding::Good(detail.into()))
}

fn doubt(detail: impl Into<String>, fix: impl Into<String>) -> Outcome {
    Ok(Finding::Doubt(Failure::new(detail).hint(fix)))
}

fn fail(detail: impl Into<String>, fix: impl Into<String>) -> Outcome {
    Err(Failure::new(detail).hint(fix))
}

pub fn examine(site: &Site) -> Report {
    let mut outcomes = vec![("project", machine::project(site)), ("path", machine::path(site))];
    if site.is_in_a_run() {
        outcomes.push((
            "ledger",
            good(
                "this is a run, whose keeper holds the ledger and supplies the Pack and the tools",
            ),
        ));
    } else {
        let (layers, unreadable) = Layers::load(site);
        outcomes.extend([
            ("claude", machine::claude(site)),
            ("ledger", machine::ledger(site)),
            (
                "settings",
                unreadable.map_or_else(
                    || good("the files are well-formed; `claude doctor` checks their values"),
                    Err,
                ),
            ),
            ("git", wiring::git(site)),
            ("hooks", wiring::hooks(site, &layers)),
            ("server", wiring::server(site, &layers)),
            ("permissions", wiring::permissions(site, &layers)),
            ("sandbox", sandbox::check(site, &layers)),
        ]);
    }
    let checks: Vec<Check> = outcomes.into_iter().map(check).collect();
    Report { ok: checks.iter().all(|check| check.status != Status::Fail), checks }
}

/// The one check that `lk doctor` shares.
pub fn team(site: &Site) -> Check {
    check(("team", machine::ledger(site)))
}

fn check((name, outcome): (&'static str, Outcome)) -> Check {
    let (status, found) = match outcome {
        Ok(Finding::Good(detail)) => (Status::Ok, Failure::new(detail)),
        Ok(Finding::Doubt(doubt)) => (Status::Warn, doubt),
        Err(failure) => (Status::Fail, failure),
    };
    Check {
        name,
        status,
        fix: found.hint.clone(),
        detail: Failure { hint: None, ..found }.to_string(),
    }
}
