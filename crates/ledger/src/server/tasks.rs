//! Tasks on a team's server.

use baton_core::ids::{StreamId, TaskNumber};
use baton_core::project::ProjectKey;
use baton_core::record::{Digest, Head, Record};
use jiff::Timestamp;
use tokio_postgres::Row;
use tokio_postgres::types::Type;
use uuid::Uuid;

use super::Server;
use crate::{Append, Appended, Error, Listing, TaskFilter, TaskRow, TaskStore};

/// The most events that one query reads, so that a long Task on a slow line is not taken for a
/// silent server.
const PAGE: usize = 500;

impl TaskStore for Server {
    fn now(&mut self) -> Result<Timestamp, Error> {
        time(&self.client.query_one("SELECT baton.now_ms()", &[])?, 0)
    }

    fn tasks(&mut self, project: &ProjectKey, filter: TaskFilter) -> Result<Vec<TaskRow>, Error> {
        let (condition, value) = match filter {
            TaskFilter::All => ("true", String::new()),
            TaskFilter::Active => ("active IS NOT false", String::new()),
            TaskFilter::Number(number) => ("number = $2::bigint", number.0.to_string()),
            TaskFilter::Stream(stream) => ("stream = $2", stream.to_string()),
        };
        let sql = format!(
            "SELECT stream::uuid::text, number, summary, updated_ms
             FROM baton.task_numbers LEFT JOIN baton.task_summaries USING (stream)
             WHERE project = $1 AND {condition} ORDER BY number"
        );
        let rows = self.client.query(&sql, &[(&project.0, Type::TEXT), (&value, Type::TEXT)])?;
        rows.iter().map(task_row).collect()
    }

    fn read_task(
        &mut self,
        stream: StreamId,
        visit: &mut dyn FnMut(Record<'_>),
    ) -> Result<Head, Error> {
        // A stream only grows, so the pages add up to the moment of the last, whose head counts.
        let sql = format!(
            "SELECT s.position, s.hash, e.position, time_ms, version, body, previous, e.hash
             FROM (SELECT * FROM baton.streams WHERE id = $1) s
             FULL JOIN (SELECT * FROM baton.events WHERE stream = $1 AND position > $2
                        ORDER BY position LIMIT {PAGE}) e ON true
             ORDER BY e.position"
        );
        let (stream, mut after) = (stream.to_string(), 0);
        loop {
            let rows = self.client.query(&sql, &[(&stream, Type::TEXT), (&after, Type::INT8)])?;
            for row in &rows {
                let Some(position) = row.try_get::<_, Option<i64>>(2)? else { continue };
                after = position;
                visit(Record {
                    position: position.cast_unsigned(),
                    time: time(row, 3)?,
                    version: row.try_get::<_, i64>(4)?.try_into().unwrap_or_default(),
                    body: row.try_get(5)?,
                    previous: digest(row, 6)?,
                    hash: digest(row, 7)?,
                });
            }
            if rows.len() < PAGE {
                return rows.first().map_or(Ok(Head::default()), head);
            }
        }
    }

    fn append_task(&mut self, append: Append<'_>, listing: Listing<'_>) -> Result<Appended, Error> {
        // Only its key tells a write whose answer was lost from another writer's.
        let key = append.key.map_or_else(|| Uuid::new_v4().to_string(), str::to_owned);
        let stream = append.stream.to_string();
        loop {
            let row = self.client.query_one(
                "SELECT position, hash, baton.now_ms(),
                        (SELECT position FROM baton.events WHERE stream = $1 AND key = $2)
                 FROM (SELECT) one LEFT JOIN baton.streams ON id = $1",
                &[(&stream, Type::TEXT), (&key, Type::TEXT)],
            )?;
            if let Some(position) = row.try_get::<_, Option<i64>>(3)? {
                return Ok(Appended::Repeated { position: position.cast_unsigned() });
            }
            let (mut head, time) = (head(&row)?, time(&row, 2)?);
            if head.position != append.expected {
                return Ok(Appended::Conflict);
            }
            let mut records = Vec::new();
            for draft in append.drafts {
                let record = Record::after(append.stream, head, time, draft);
                head = record.head();
                records.push(record);
            }
            if self.store(append.stream, append.expected, Some(&key), &records, listing)? {
                return Ok(Appended::Written { head, time });
            }
        }
    }

    fn restore_task(
        &mut self,
        stream: StreamId,
        expected: u64,
        records: &[Record<'_>],
        listing: Listing<'_>,
    ) -> Result<bool, Error> {
        self.store(stream, expected, None, records, listing)
    }
}

impl Server {
    fn store(
        &mut self,
        stream: StreamId,
        expected: u64,
        key: Option<&str>,
        records: &[Record<'_>],
        listing: Listing<'_>,
    ) -> Result<bool, Error> {
        let times: Vec<_> = records.iter().map(|record| record.time.as_millisecond()).collect();
        let versions: Vec<_> = records.iter().map(|record| i64::from(record.version)).collect();
        let bodies: Vec<_> = records.iter().map(|record| record.body).collect();
        let previous: Vec<_> = records.iter().map(|record| &record.previous.0[..]).collect();
        let hashes: Vec<_> = records.iter().map(|record| &record.hash.0[..]).collect();
        let row = self.client.write(
            "SELECT baton.store($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11)",
            &[
                (&stream.to_string(), Type::TEXT),
                (&expected.cast_signed(), Type::INT8),
                (&key, Type::TEXT),
                (&times, Type::INT8_ARRAY),
                (&versions, Type::INT8_ARRAY),
                (&bodies, Type::TEXT_ARRAY),
                (&previous, Type::BYTEA_ARRAY),
                (&hashes, Type::BYTEA_ARRAY),
                (&listing.project.0, Type::TEXT),
                (&listing.summary.is_active(), Type::BOOL),
                (&serde_json::to_string(listing.summary)?, Type::TEXT),
            ],
            bodies.iter().map(|body| body.len()).sum(),
        )?;
        Ok(row.try_get(0)?)
    }
}

fn task_row(row: &Row) -> Result<TaskRow, Error> {
    let summary: Option<&str> = row.try_get(2)?;
    Ok(TaskRow {
        stream: StreamId(row.try_get::<_, &str>(0)?.parse().unwrap_or_default()),
        number: TaskNumber(row.try_get::<_, i32>(1)?.cast_unsigned()),
        summary: summary.and_then(|text| serde_json::from_str(text).ok()),
        updated: time(row, 3)?,
    })
}

/// Reads a stream's head from the first two columns, which are null for a stream that does not exist.
fn head(row: &Row) -> Result<Head, Error> {
    let position = row.try_get::<_, Option<i64>>(0)?.unwrap_or_default().cast_unsigned();
    Ok(Head { position, hash: digest(row, 1)? })
}

/// Reads a hash. A damaged column reads as a wrong value, so that the chain reports it as tampering.
fn digest(row: &Row, column: usize) -> Result<Digest, Error> {
    let bytes = row.try_get::<_, Option<&[u8]>>(column)?.unwrap_or_default();
    Ok(Digest(bytes.try_into().unwrap_or_default()))
}

fn time(row: &Row, column: usize) -> Result<Timestamp, Error> {
    let milliseconds = row.try_get::<_, Option<i64>>(column)?.unwrap_or_default();
    Ok(Timestamp::from_millisecond(milliseconds).unwrap_or_default())
}
