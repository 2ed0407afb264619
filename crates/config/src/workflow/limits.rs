//! How much a workflow's runs may spend, and how many there may be.

use std::time::Duration;

use super::Problems;
use crate::Error;
use crate::budget::{count_limit, dollar_limit, milliseconds_limit, read_limit, time_limit};
use crate::yaml::Node;

const ON_LIMIT: [(&str, OnLimit); 3] =
    [("queue", OnLimit::Queue), ("skip", OnLimit::Skip), ("replace", OnLimit::Replace)];

#[derive(Clone, Debug, Default)]
pub struct WorkflowBudget {
    /// `KEY=VALUE` limits that override the config's.
    pub per_run: Vec<String>,
    pub daily_runs: Option<u64>,
    pub daily_tokens: Option<u64>,
}

impl WorkflowBudget {
    /// `minutes` is GitHub Actions' spelling of the time limit.
    pub(super) fn read(
        section: Option<Node<'_>>,
        minutes: Option<Node<'_>>,
        problems: &mut Problems,
    ) -> Result<Self, Error> {
        let [time, time_ms, steps, tokens, cost, daily_runs, daily_tokens] = problems.limits(
            section,
            ["time", "time_ms", "steps", "tokens", "cost", "daily_runs", "daily_tokens"],
        )?;
        let times = [
            time_ms.map(count).transpose()?,
            problems.limit(time, |node| read_limit(node, milliseconds_limit)),
            problems.limit(minutes, |node| Ok(count(node)?.map(|it| it.saturating_mul(60_000)))),
        ];
        let shortest = times.into_iter().flatten().min_by_key(|time| time.unwrap_or(u64::MAX));
        let mut per_run = Vec::new();
        for (key, unit, limit) in [
            ("time", "ms", shortest),
            ("steps", "", steps.map(count).transpose()?),
            ("tokens", "", tokens.map(count).transpose()?),
        ] {
            let Some(limit) = limit else { continue };
            let value = limit.map_or("off".to_owned(), |count| format!("{count}{unit}"));
            per_run.push(format!("{key}={value}"));
        }
        per_run.extend(problems.limit(cost, |node| {
            read_limit(node, dollar_limit)?;
            Ok(format!("cost={}", node.trimmed()?))
        }));
        Ok(Self {
            per_run,
            daily_runs: daily_runs.map(count).transpose()?.flatten(),
            daily_tokens: problems.limit(daily_tokens, count).flatten(),
        })
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Concurrency {
    /// The most runs at one time, or `None` for no limit.
    pub max: Option<u64>,
    pub on_limit: OnLimit,
    /// For how long after a run for a remote event the next ones are gathered.
    pub window: Option<Duration>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum OnLimit {
    Queue,
    Skip,
    Replace,
}

impl Default for Concurrency {
    fn default() -> Self {
        Self { max: Some(1), on_limit: OnLimit::Queue, window: None }
    }
}

impl Concurrency {
    /// `at_top` is GitHub Actions' spelling, which `section` overrides.
    pub(super) fn read(
        section: Option<Node<'_>>,
        at_top: Option<Node<'_>>,
        window: Option<Node<'_>>,
        problems: &mut Problems,
    ) -> Result<Self, Error> {
        let at_top =
            problems.limits(at_top.filter(|node| !node.is_text()), ["cancel-in-progress", "group"]);
        let [cancel, _] = problems.or_block(at_top).unwrap_or_default();
        let cancels = problems.limit(cancel, Node::flag) == Some(true);
        let default = if cancels { OnLimit::Replace } else { OnLimit::Queue };
        let [max, on_limit] = problems.limits(section, ["max", "on_limit"])?;
        Ok(Self {
            max: max.map_or(Ok(Self::default().max), count)?,
            on_limit: on_limit.map_or(Ok(default), |node| node.choice(&ON_LIMIT))?,
            window: problems.limit(window, |node| read_limit(node, time_limit)).flatten(),
        })
    }
}

fn count(node: Node<'_>) -> Result<Option<u64>, Error> {
    read_limit(node, count_limit)
}
