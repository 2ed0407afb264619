//! An export as a file, and reading one in bounded memory.
//!
//! An export is JSON lines: for each Task its events as stored, then a line with its head. The
//! head comes last so that a file that was cut short is noticed.

use std::io::{BufRead, Read};

use baton_core::failure::{Context, Failure};
use baton_core::ids::{StreamId, TaskNumber};
use baton_core::record::{Digest, Head, Record};
use baton_core::text;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::limits::{EXPORT_BYTES, EXPORT_LINE_BYTES};

pub(super) const FORMAT: u32 = 1;

#[derive(Serialize, Deserialize)]
#[serde(tag = "line", rename_all = "snake_case")]
pub(super) enum Line {
    Export { format: u32, tasks: usize },
    Event(Stored),
    Task { id: StreamId, number: TaskNumber, head: Head },
}

#[derive(Serialize, Deserialize)]
pub(super) struct Stored {
    position: u64,
    time: Timestamp,
    version: u32,
    body: String,
    previous: Digest,
    pub hash: Digest,
}

impl Stored {
    pub fn of(record: Record<'_>) -> Self {
        let Record { position, time, version, body, previous, hash } = record;
        Self { position, time, version, body: body.to_owned(), previous, hash }
    }

    pub fn record(&self) -> Record<'_> {
        let Self { position, time, version, ref body, previous, hash } = *self;
        Record { position, time, version, body, previous, hash }
    }
}

impl Line {
    pub fn parse(line: &[u8], number: usize) -> Result<Self, Failure> {
        match serde_json::from_slice(line) {
            Ok(Self::Export { format, .. }) if format != FORMAT => Err(Failure::new(format!(
                "the export has format {format}, and this Baton reads format {FORMAT}"
            ))
            .hint("upgrade Baton")),
            parsed => parsed.map_err(|error| {
                let error = text::gist(&error.to_string(), 200);
                refuse(format!("line {number} is not part of an export: {error}"))
            }),
        }
    }
}

pub(super) fn refuse(problem: String) -> Failure {
    Failure::new(problem)
        .hint("nothing was imported; make the file again with `memprove ledger export`")
}

pub(super) fn not_whole() -> Failure {
    refuse("the file is not a whole export: its start or its end is missing".into())
}

/// Reads an export, and stops at the first line that can't be part of one. It keeps no blank line.
pub fn read_export(input: impl BufRead) -> Result<String, Failure> {
    let mut input = input.take(EXPORT_BYTES + 1);
    let (mut export, mut line) = (Vec::new(), Vec::new());
    for number in 1.. {
        line.clear();
        let mut next = (&mut input).take(EXPORT_LINE_BYTES + 1);
        if next.read_until(b'\n', &mut line).context("could not read the export")? == 0 {
            break;
        }
        if next.limit() == 0 {
            let limit = EXPORT_LINE_BYTES >> 20;
            return Err(refuse(format!(
                "line {number} is over {limit} MiB, so it is not part of an export"
            )));
        }
        if input.limit() == 0 {
            return Err(Failure::new(format!("the export is over {} MiB", EXPORT_BYTES >> 20)).hint(
                "nothing was imported; `memprove ledger export --task N` exports one Task at a time",
            ));
        }
        let content = line.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&line).trim_ascii();
        if content.is_empty() {
            continue;
        }
        let is_start = matches!(Line::parse(content, number)?, Line::Export { .. });
        if export.is_empty() && !is_start {
            return Err(not_whole());
        }
        export.extend(content.iter().chain(b"\n"));
    }
    String::from_utf8(export).map_err(|_| refuse("the file is not UTF-8 text".into()))
}

#[cfg(test)]
mod tests {
    use std::io::{BufReader, repeat};

    use super::*;

    #[test]
    fn endless_junk_is_refused_at_its_first_line() {
        let start = "{\"line\":\"export\",\"format\":1,\"tasks\":1}\n";
        for (before, why) in [
            (String::new(), "line 1 is over 8 MiB"),
            ("junk\n".into(), "line 1 is not part of an export"),
            (format!("\n{start}"), "line 3 is over 8 MiB"),
            (format!("{start}{{}}\n"), "line 2 is not part of an export"),
        ] {
            let endless = BufReader::new(before.as_bytes().chain(repeat(b'x')));
            let refusal = read_export(endless).unwrap_err().message;
            assert!(refusal.contains(why), "{refusal}");
        }
    }
}
