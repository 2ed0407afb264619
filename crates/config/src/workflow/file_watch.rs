//! The `file-watch` trigger.

use std::fmt;
use std::time::Duration;

use super::{Patterns, Problems};
use crate::Error;
use crate::yaml::Node;

const DEBOUNCE: Duration = Duration::from_millis(500);
const MAX_DEBOUNCE_MS: u64 = 86_400_000;
const EVENTS: [(&str, FileEvent); 3] =
    [("create", FileEvent::Create), ("modify", FileEvent::Modify), ("delete", FileEvent::Delete)];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum FileEvent {
    Create,
    Modify,
    Delete,
}

#[derive(Clone, Debug)]
pub struct FileWatch {
    pub paths: Patterns,
    pub debounce: Duration,
    events: Option<Vec<FileEvent>>,
    min_size_kb: Option<f64>,
}

impl FileWatch {
    pub(super) fn read(entry: Node<'_>, problems: &mut Problems) -> Result<Self, Error> {
        let [paths, debounce, events, min_size, ..] = problems.limits(
            Some(entry),
            ["paths", "debounce_ms", "events", "min_size_kb", "if", "coalesce"],
        )?;
        let paths = paths
            .ok_or_else(|| entry.invalid("file-watch needs paths", "add `paths: [\"src/**\"]`"))?;
        Ok(Self {
            debounce: debounce.map_or(Ok(DEBOUNCE), milliseconds)?,
            paths: Patterns::read(paths)?,
            events: problems.limit(events, |node| {
                node.one_or_more()?.into_iter().map(|event| event.choice(&EVENTS)).collect()
            }),
            min_size_kb: problems.limit(min_size, kilobytes),
        })
    }

    /// Whether a change to a file passes the filters. A size is `None` where the file is absent.
    pub fn counts(&self, size_before: Option<u64>, size_now: Option<u64>) -> bool {
        let event = match (size_before, size_now) {
            (None, _) => FileEvent::Create,
            (_, None) => FileEvent::Delete,
            _ => FileEvent::Modify,
        };
        let size = size_now.or(size_before).unwrap_or_default();
        self.events.as_ref().is_none_or(|events| events.contains(&event))
            && self.min_size_kb.is_none_or(|least| size as f64 >= least * 1024.0)
    }
}

impl fmt::Display for FileWatch {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "file-watch {}", self.paths)?;
        if let Some(events) = &self.events {
            let named = EVENTS.iter().filter(|(_, event)| events.contains(event));
            write!(f, " ({})", named.map(|(name, _)| *name).collect::<Vec<_>>().join(", "))?;
        }
        self.min_size_kb.iter().try_for_each(|least| write!(f, " of at least {least} KiB"))
    }
}

fn milliseconds(node: Node<'_>) -> Result<Duration, Error> {
    let count = node.text()?.trim().replace('_', "").parse().ok();
    let problem = "debounce_ms needs milliseconds, up to a day";
    let length = count.filter(|count| *count <= MAX_DEBOUNCE_MS).map(Duration::from_millis);
    length.ok_or_else(|| node.invalid(problem, "write digits, like 2000"))
}

fn kilobytes(node: Node<'_>) -> Result<f64, Error> {
    let size = node.text()?.trim().replace('_', "").parse::<f64>().ok();
    size.filter(|size| size.is_finite() && *size >= 0.0)
        .ok_or_else(|| node.invalid("min_size_kb needs a number", "write digits, like 100"))
}
