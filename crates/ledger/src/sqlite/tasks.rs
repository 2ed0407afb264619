//! Tasks in the embedded ledger.

use baton_core::ids::{StreamId, TaskNumber};
use baton_core::project::ProjectKey;
use baton_core::record::{Head, Record};
use jiff::Timestamp;
use rusqlite::types::{Type, Value};
use rusqlite::{Row, Transaction, params};

use super::{Ledger, streams};
use crate::{Append, Appended, Error, Listing, TaskFilter, TaskRow, TaskStore};

impl Ledger {
    /// The projects that have a Task.
    pub fn task_projects(&self) -> Result<Vec<ProjectKey>, Error> {
        let mut select = self.connection.prepare("SELECT DISTINCT project FROM task_numbers")?;
        Ok(select.query_map([], |row| row.get(0).map(ProjectKey))?.collect::<Result<_, _>>()?)
    }
}

impl TaskStore for Ledger {
    fn now(&mut self) -> Result<Timestamp, Error> {
        Ok(streams::now())
    }

    fn tasks(&mut self, project: &ProjectKey, filter: TaskFilter) -> Result<Vec<TaskRow>, Error> {
        let (condition, value) = match filter {
            TaskFilter::All => ("?2", Value::Integer(1)),
            TaskFilter::Active => ("active IS NOT ?2", Value::Integer(0)),
            TaskFilter::Number(number) => ("number = ?2", Value::Integer(number.0.into())),
            TaskFilter::Stream(stream) => ("stream = ?2", Value::Text(stream.to_string())),
        };
        let mut statement = self.connection.prepare_cached(&format!(
            "SELECT stream, number, summary, updated_ms
             FROM task_numbers LEFT JOIN task_summaries USING (stream)
             WHERE project = ?1 AND {condition} ORDER BY number"
        ))?;
        let rows = statement.query_map(params![project.0, value], task_row)?;
        Ok(rows.collect::<Result<_, _>>()?)
    }

    fn read_task(
        &mut self,
        stream: StreamId,
        visit: &mut dyn FnMut(Record<'_>),
    ) -> Result<Head, Error> {
        Ok(streams::read(&self.connection.transaction()?, stream, 0, visit)?)
    }

    fn append_task(&mut self, append: Append<'_>, listing: Listing<'_>) -> Result<Appended, Error> {
        let transaction = self.write()?;
        let appended = streams::append(&transaction, append)?;
        if let Appended::Written { .. } = appended {
            update_listing(&transaction, append.stream, listing)?;
            transaction.commit()?;
        }
        Ok(appended)
    }

    fn restore_task(
        &mut self,
        stream: StreamId,
        expected: u64,
        records: &[Record<'_>],
        listing: Listing<'_>,
    ) -> Result<bool, Error> {
        let transaction = self.write()?;
        if streams::head(&transaction, stream)?.position != expected {
            return Ok(false);
        }
        streams::restore(&transaction, stream, records)?;
        update_listing(&transaction, stream, listing)?;
        transaction.commit()?;
        Ok(true)
    }
}

fn task_row(row: &Row<'_>) -> rusqlite::Result<TaskRow> {
    let stream = row.get::<_, String>(0)?.parse();
    let malformed =
        |error| rusqlite::Error::FromSqlConversionFailure(0, Type::Text, Box::new(error));
    Ok(TaskRow {
        stream: stream.map_err(malformed)?,
        number: TaskNumber(row.get(1)?),
        summary: row.get_ref(2)?.as_str().ok().and_then(|text| serde_json::from_str(text).ok()),
        updated: streams::time(row.get(3).unwrap_or_default()),
    })
}

fn update_listing(
    transaction: &Transaction<'_>,
    stream: StreamId,
    listing: Listing<'_>,
) -> Result<(), Error> {
    let stream = stream.to_string();
    transaction
        .prepare_cached(
            "INSERT INTO task_numbers (project, number, stream)
             SELECT ?1, coalesce(max(number), 0) + 1, ?2 FROM task_numbers WHERE project = ?1
             ON CONFLICT (project, stream) DO NOTHING",
        )?
        .execute([&listing.project.0, &stream])?;
    transaction
        .prepare_cached(
            "INSERT OR REPLACE INTO task_summaries (stream, active, summary, updated_ms)
             VALUES (?1, ?2, ?3, coalesce(
                 (SELECT time_ms FROM events WHERE stream = ?1 ORDER BY position DESC LIMIT 1), 0))",
        )?
        .execute(params![stream, listing.summary.is_active(), serde_json::to_string(listing.summary)?])?;
    Ok(())
}
