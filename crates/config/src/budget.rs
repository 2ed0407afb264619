//! The limits on a run, from `config.yaml` and `--budget`.

use std::time::Duration;

use baton_core::failure::Hinted;
use baton_core::run::Budget;
use baton_core::text;

use crate::Error;
use crate::duration::{DurationError, parse_duration};
use crate::yaml::Node;

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum BudgetError {
    #[error("`{0}` is not time=LENGTH, steps=NUMBER, tokens=NUMBER or cost=DOLLARS")]
    Setting(String),
    #[error(transparent)]
    Time(#[from] DurationError),
    #[error("`{0}` is not a whole number")]
    Count(String),
    #[error("`{0}` is not an amount of dollars")]
    Dollars(String),
    #[error("a limit of zero would end at once")]
    Zero,
}

impl BudgetError {
    fn fix(&self) -> &'static str {
        match self {
            Self::Setting(_) => "write it like --budget time=2h",
            Self::Time(_) => "write a length with its unit, like 30m, or off",
            Self::Count(_) => "write digits only, like 500, or off",
            Self::Dollars(_) => "write a number, like 5 or 0.50, or off",
            Self::Zero => "write off for no limit",
        }
    }
}

impl Hinted for BudgetError {
    fn hint(&self) -> Option<String> {
        Some(self.fix().to_owned())
    }
}

/// Applies each `KEY=VALUE`. The value `off` lifts that limit.
pub fn with_limits(mut budget: Budget, settings: &[String]) -> Result<Budget, BudgetError> {
    for setting in settings {
        let unknown = || BudgetError::Setting(text::gist(setting, 40));
        let (key, value) = setting.split_once('=').ok_or_else(unknown)?;
        match key.trim().to_lowercase().as_str() {
            "time" => budget.time_ms = milliseconds_limit(value)?,
            "steps" => budget.steps = count_limit(value)?,
            "tokens" => budget.tokens = count_limit(value)?,
            "cost" => budget.cost = dollar_limit(value)?,
            _ => return Err(unknown()),
        }
    }
    Ok(budget)
}

pub(crate) fn milliseconds_limit(value: &str) -> Result<Option<u64>, BudgetError> {
    Ok(time_limit(value)?.map(|time| time.as_millis().try_into().unwrap_or(u64::MAX)))
}

/// Parses a limit in a file. An error names the line.
pub(crate) fn read_limit<T>(
    node: Node<'_>,
    parse: fn(&str) -> Result<T, BudgetError>,
) -> Result<T, Error> {
    parse(node.text()?).map_err(|error| node.invalid(&error, error.fix()))
}

pub(crate) fn is_off(value: &str) -> bool {
    ["off", "none", "false", "no"].iter().any(|off| value.trim().eq_ignore_ascii_case(off))
}

pub(crate) fn time_limit(value: &str) -> Result<Option<Duration>, BudgetError> {
    limit(value, |value| Ok(parse_duration(value)?))
}

pub(crate) fn count_limit(value: &str) -> Result<Option<u64>, BudgetError> {
    limit(value, |value| {
        value.replace('_', "").parse().map_err(|_| BudgetError::Count(text::gist(value, 40)))
    })
}

/// Reads dollars, such as `5`, `0.50` or `$5`, as cents.
pub(crate) fn dollar_limit(value: &str) -> Result<Option<u64>, BudgetError> {
    limit(value, |value| {
        let dollars = value.trim_start_matches('$').parse::<f64>().ok();
        let cents =
            dollars.filter(|it| it.is_finite() && *it >= 0.0).map(|it| (it * 100.0).round());
        cents.map(|cents| cents as u64).ok_or_else(|| BudgetError::Dollars(text::gist(value, 40)))
    })
}

fn limit<T: Default + PartialEq>(
    value: &str,
    parse: impl Fn(&str) -> Result<T, BudgetError>,
) -> Result<Option<T>, BudgetError> {
    if is_off(value) {
        return Ok(None);
    }
    let limit = parse(value.trim())?;
    if limit == T::default() { Err(BudgetError::Zero) } else { Ok(Some(limit)) }
}
