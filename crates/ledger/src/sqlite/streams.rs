//! Appending to and reading a stream, inside the caller's transaction.

use baton_core::ids::StreamId;
use baton_core::record::{Digest, Head, Record};
use jiff::Timestamp;
use rusqlite::{OptionalExtension, Result, Row, Transaction, params};

use crate::{Append, Appended};

/// The store's clock, as precise as a record keeps it.
pub fn now() -> Timestamp {
    time(Timestamp::now().as_millisecond())
}

pub fn time(milliseconds: i64) -> Timestamp {
    Timestamp::from_millisecond(milliseconds).unwrap_or_default()
}

/// Reads a hash. A damaged column reads as a wrong value, so that the chain reports it as tampering.
fn digest(row: &Row<'_>, column: usize) -> Result<Digest> {
    let bytes = row.get_ref(column)?.as_bytes().unwrap_or_default();
    Ok(Digest(bytes.try_into().unwrap_or_default()))
}

fn position(row: &Row<'_>) -> Result<u64> {
    row.get(0).map(i64::cast_unsigned)
}

pub fn head(transaction: &Transaction<'_>, stream: StreamId) -> Result<Head> {
    transaction
        .prepare_cached("SELECT position, hash FROM streams WHERE id = ?1")?
        .query_row([stream.to_string()], |row| {
            Ok(Head { position: position(row)?, hash: digest(row, 1)? })
        })
        .optional()
        .map(Option::unwrap_or_default)
}

pub fn append(transaction: &Transaction<'_>, append: Append<'_>) -> Result<Appended> {
    let stream = append.stream.to_string();
    if let Some(key) = append.key {
        let earlier = transaction
            .prepare_cached("SELECT position FROM events WHERE stream = ?1 AND key = ?2")?
            .query_row([stream.as_str(), key], position)
            .optional()?;
        if let Some(position) = earlier {
            return Ok(Appended::Repeated { position });
        }
    }
    let mut head = head(transaction, append.stream)?;
    if head.position != append.expected {
        return Ok(Appended::Conflict);
    }
    let time = now();
    let mut key = append.key;
    for draft in append.drafts {
        let record = Record::after(append.stream, head, time, draft);
        insert(transaction, &stream, &record, key.take())?;
        head = record.head();
    }
    set_head(transaction, &stream, head)?;
    Ok(Appended::Written { head, time })
}

/// Adds records that another store hashed. The caller has checked that they follow the head.
pub fn restore(
    transaction: &Transaction<'_>,
    stream: StreamId,
    records: &[Record<'_>],
) -> Result<()> {
    let stream = stream.to_string();
    for record in records {
        insert(transaction, &stream, record, None)?;
    }
    records.last().map_or(Ok(()), |last| set_head(transaction, &stream, last.head()))
}

fn set_head(transaction: &Transaction<'_>, stream: &str, head: Head) -> Result<()> {
    transaction
        .prepare_cached("INSERT OR REPLACE INTO streams (id, position, hash) VALUES (?1, ?2, ?3)")?
        .execute(params![stream, head.position.cast_signed(), head.hash.0])
        .map(drop)
}

fn insert(
    transaction: &Transaction<'_>,
    stream: &str,
    record: &Record<'_>,
    key: Option<&str>,
) -> Result<usize> {
    transaction
        .prepare_cached(
            "INSERT INTO events (stream, position, time_ms, version, body, previous, hash, key)
             VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8)",
        )?
        .execute(params![
            stream,
            record.position.cast_signed(),
            record.time.as_millisecond(),
            record.version,
            record.body,
            record.previous.0,
            record.hash.0,
            key,
        ])
}

/// Visits the records after position `after`, in order, and returns the stored head.
pub fn read(
    transaction: &Transaction<'_>,
    stream: StreamId,
    after: u64,
    visit: &mut dyn FnMut(Record<'_>),
) -> Result<Head> {
    let mut statement = transaction.prepare_cached(
        "SELECT position, time_ms, version, body, previous, hash FROM events
         WHERE stream = ?1 AND position > ?2 ORDER BY position",
    )?;
    let mut rows = statement.query(params![stream.to_string(), after.cast_signed()])?;
    while let Some(row) = rows.next()? {
        visit(Record {
            position: position(row)?,
            time: time(row.get(1)?),
            version: row.get(2).unwrap_or_default(),
            body: row.get_ref(3)?.as_str().unwrap_or_default(),
            previous: digest(row, 4)?,
            hash: digest(row, 5)?,
        });
    }
    head(transaction, stream)
}
