//! The results of a doctor's checks.

use baton_core::failure::Failure;
use serde::Serialize;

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
pub enum Finding {
    Good(String),
    Warning(Failure),
}

pub type Outcome = Result<Finding, Failure>;

pub fn good(detail: impl Into<String>) -> Outcome {
    Ok(Finding::Good(detail.into()))
}

pub fn warn(detail: impl Into<String>, fix: impl Into<String>) -> Outcome {
    Ok(Finding::Warning(Failure::new(detail).hint(fix)))
}

pub fn fail(detail: impl Into<String>, fix: impl Into<String>) -> Outcome {
    Err(Failure::new(detail).hint(fix))
}

impl Report {
    pub fn new(checks: Vec<Check>) -> Self {
        Self { ok: checks.iter().all(|check| check.status != Status::Fail), checks }
    }
}

impl Check {
    pub fn new(name: &'static str, outcome: Outcome) -> Self {
        let (status, mut found) = match outcome {
            Ok(Finding::Good(detail)) => (Status::Ok, Failure::new(detail)),
            Ok(Finding::Warning(warning)) => (Status::Warn, warning),
            Err(failure) => (Status::Fail, failure),
        };
        Self { name, status, fix: found.hint.take(), detail: found.to_string() }
    }
}
