//! A workflow's runs, as its limits count them. Those started by hand count too.

use baton_config::workflow::Workflow;
use baton_core::failure::Failure;
use baton_core::project::Project;
use baton_core::run::{Event, State, Summary};
use baton_core::text;
use baton_ledger::{Ledger, RunLog, RunRow};
use jiff::Timestamp;
use jiff::tz::TimeZone;

use crate::verified_or_listed;

pub struct WorkflowUsage {
    /// Those that have started and not ended, the oldest first.
    pub active: Vec<Summary>,
    /// How many were started since midnight UTC.
    runs_today: u64,
    tokens_today: u64,
}

impl WorkflowUsage {
    pub fn read(ledger: &Ledger, project: &Project, workflow: &str) -> Result<Self, Failure> {
        let now = Timestamp::now();
        let midnight =
            now.to_zoned_datetime(TimeZone::UTC).start_of_day().map_or(now, |t| t.timestamp());
        let mut rows = ledger.runs_since(&project.key, midnight)?;
        rows.retain(|row| {
            row.summary.workflow.as_deref() == Some(workflow) && has_started(&row.summary)
        });
        let today: Vec<_> = rows.iter().map(|row| since(midnight, ledger, row)).collect();
        let listed = rows.into_iter().map(|row| row.summary).filter(|run| !run.state.has_ended());
        let runs = listed.map(|run| verified_or_listed(ledger, run));
        Ok(Self {
            active: runs.filter(|run| !run.state.has_ended()).collect(),
            runs_today: today.iter().filter(|(was_started, _)| *was_started).count() as u64,
            tokens_today: today.iter().map(|(_, tokens)| tokens).sum(),
        })
    }

    /// Says why, if `daily_runs` or `daily_tokens` leaves no room for another run.
    pub fn spent(&self, workflow: &Workflow) -> Option<String> {
        let limits = [
            ("daily_runs", workflow.budget.daily_runs, self.runs_today, "run"),
            ("daily_tokens", workflow.budget.daily_tokens, self.tokens_today, "token"),
        ];
        limits.into_iter().find_map(|(key, limit, used, noun)| {
            let limit = limit.filter(|limit| used >= *limit)?;
            Some(format!(
                "{key} is {limit}, and it has had {} today",
                text::count(used as usize, noun)
            ))
        })
    }

    /// Says why, if `concurrency.max` leaves no room for another run.
    pub fn full(&self, workflow: &Workflow) -> Option<String> {
        let max = workflow.concurrency.max.filter(|max| self.active.len() as u64 >= *max)?;
        let oldest = self.active.first()?;
        Some(format!("concurrency.max is {max}, and {} is {}", oldest.id, oldest.state))
    }
}

/// A run that is held or was denied does not count, or an outsider could use up the limits.
fn has_started(run: &Summary) -> bool {
    run.queued_for.is_none() && (run.state != State::Aborted || run.task.is_some())
}

/// Whether the run was started since `time`, and how many tokens it has used since.
fn since(time: Timestamp, ledger: &Ledger, row: &RunRow) -> (bool, u64) {
    let whole = (row.created >= time, row.summary.usage.tokens);
    if row.created >= time {
        return whole;
    } else if row.updated < time {
        return (false, 0);
    }
    let (mut was_started, mut tokens) = (false, 0);
    let read = RunLog::new(ledger, row.summary.id).and_then(|mut log| {
        log.catch_up(ledger, |logged| match logged.event {
            _ if logged.record.time < time => {}
            Event::Started => was_started = true,
            Event::UsageRecorded(usage) => tokens += usage.tokens,
            _ => {}
        })
    });
    read.map_or(whole, |_| (was_started, tokens))
}
