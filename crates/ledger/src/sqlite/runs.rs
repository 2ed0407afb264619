//! Runs' streams and the table that lists them. Runs stay on the machine that they run on.

use baton_core::ids::{RunId, StreamId};
use baton_core::project::ProjectKey;
use baton_core::record::{Head, Record};
use baton_core::run::{Run, Summary};
use jiff::Timestamp;
use rusqlite::types::Type;
use rusqlite::{OptionalExtension, ToSql, params};

use super::{Ledger, inbox, streams};
use crate::{Append, Appended, Error};

#[derive(Clone, Debug, PartialEq)]
pub struct RunRow {
    pub summary: Summary,
    pub created: Timestamp,
    pub updated: Timestamp,
}

#[derive(Clone, Copy, Debug)]
pub enum RunFilter<'a> {
    All,
    Id(RunId),
    Project(&'a ProjectKey),
    Named(&'a str),
    NotEnded,
    /// The runs that have, or should have, a keeper or a follower.
    NeedsKeeper,
}

impl Ledger {
    /// Gives a stream its run number. Nothing lists the run until its keeper has written it.
    pub fn reserve_run(&mut self, stream: StreamId) -> Result<RunId, Error> {
        let transaction = self.write()?;
        let insert = "INSERT INTO runs (stream) VALUES (?1) RETURNING number";
        let number = transaction.query_row(insert, [stream.to_string()], |row| row.get(0))?;
        transaction.commit()?;
        Ok(RunId(number))
    }

    pub fn run_stream(&self, run: RunId) -> Result<Option<StreamId>, Error> {
        let select = "SELECT stream FROM runs WHERE number = ?1";
        let parse = |row: &rusqlite::Row<'_>| {
            row.get_ref(0)?.as_str()?.parse().map_err(|error: uuid::Error| {
                rusqlite::Error::FromSqlConversionFailure(0, Type::Text, error.into())
            })
        };
        Ok(self.connection.query_row(select, [run.0], parse).optional()?)
    }

    /// The branches of a project's runs that have started.
    pub fn run_branches(&self, project: &ProjectKey) -> Result<Vec<String>, Error> {
        let mut select = self.connection.prepare_cached(
            "SELECT summary ->> 'branch' AS branch FROM runs
             WHERE project = ?1 AND branch IS NOT NULL",
        )?;
        Ok(select.query_map([&project.0], |row| row.get(0))?.collect::<Result<_, _>>()?)
    }

    /// The highest run number given out.
    pub fn last_run(&self) -> Result<Option<RunId>, Error> {
        let select = "SELECT max(number) FROM runs";
        Ok(self.connection.query_row(select, [], |row| row.get::<_, Option<u32>>(0))?.map(RunId))
    }

    /// Lists the runs that match `filter`, newest first.
    pub fn runs(&self, filter: RunFilter<'_>, limit: Option<u32>) -> Result<Vec<RunRow>, Error> {
        let (condition, value): (&str, &dyn ToSql) = match &filter {
            RunFilter::All => ("?1", &true),
            RunFilter::Id(id) => ("number = ?1", &id.0),
            RunFilter::Project(key) => ("project = ?1", &key.0),
            RunFilter::Named(name) => ("name = ?1", name),
            RunFilter::NotEnded => ("?1 AND NOT ended", &true),
            RunFilter::NeedsKeeper => ("?1 AND needs_keeper", &true),
        };
        let mut select = self.connection.prepare_cached(&format!(
            "SELECT summary, created_ms, updated_ms FROM runs
             WHERE {condition} AND summary IS NOT NULL ORDER BY number DESC LIMIT ?2"
        ))?;
        let mut rows = select.query(params![value, limit.map_or(-1, i64::from)])?;
        let mut runs = Vec::new();
        while let Some(row) = rows.next()? {
            runs.push(RunRow {
                summary: serde_json::from_str(&row.get::<_, String>(0)?)?,
                created: streams::time(row.get(1)?),
                updated: streams::time(row.get(2)?),
            });
        }
        Ok(runs)
    }

    /// A project's runs that have not ended, or have an event from `time` on. The oldest first.
    pub fn runs_since(&self, project: &ProjectKey, time: Timestamp) -> Result<Vec<RunRow>, Error> {
        let mut select = self.connection.prepare_cached(
            "SELECT number FROM runs WHERE project = ?1 AND (NOT ended OR updated_ms >= ?2)
             ORDER BY number",
        )?;
        let mut runs = Vec::new();
        for number in
            select.query_map(params![project.0, time.as_millisecond()], |row| row.get(0))?
        {
            runs.extend(self.runs(RunFilter::Id(RunId(number?)), None)?);
        }
        Ok(runs)
    }

    pub(crate) fn read_run(
        &self,
        stream: StreamId,
        after: u64,
        visit: &mut dyn FnMut(Record<'_>),
    ) -> Result<Head, Error> {
        Ok(streams::read(&self.connection.unchecked_transaction()?, stream, after, visit)?)
    }

    /// Appends, and lists the run and its inbox as `run`, which has the new events folded in.
    /// With no drafts, this rebuilds the listing.
    pub fn append_run(&mut self, append: Append<'_>, run: &Run) -> Result<Appended, Error> {
        let transaction = self.write()?;
        let appended = streams::append(&transaction, append)?;
        if let Appended::Written { time, .. } = appended {
            transaction
                .prepare_cached(
                    "UPDATE runs SET project = ?2, name = ?3, ended = ?4, needs_keeper = ?5,
                       summary = ?6,
                       created_ms = (SELECT time_ms FROM events WHERE stream = ?1 AND position = 1),
                       updated_ms = (SELECT time_ms FROM events WHERE stream = ?1 AND position = ?7)
                     WHERE stream = ?1",
                )?
                .execute(params![
                    run.stream.to_string(),
                    run.spec.project.key.0,
                    run.spec.name,
                    run.state().has_ended(),
                    run.needs_keeper() || run.needs_follower(),
                    run.marked.mask_known_in_json(listed(run)?),
                    run.position.cast_signed(),
                ])?;
            inbox::update_listing(&transaction, run, time)?;
            transaction.commit()?;
        }
        Ok(appended)
    }
}

/// The run's row in the listing. An earlier release could list no run at all if one had no number
/// for its cost, so an unknown cost is marked only by `reported_cost_usd`.
fn listed(run: &Run) -> serde_json::Result<String> {
    let mut summary = serde_json::to_value(run.summary())?;
    summary["usage"]["cost_usd"] = run.usage.cost_usd.into();
    Ok(summary.to_string())
}
