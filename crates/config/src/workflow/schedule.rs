//! Cron lines, in UTC.

use baton_core::text;
use croner::Cron;
use croner::parser::{CronParser, Seconds, Year};
use jiff::tz::TimeZone;
use jiff::{Timestamp, ZonedDateTime};

use super::Problems;
use crate::Error;
use crate::yaml::Node;

/// These may be written without their `@`.
const WORDS: [&str; 5] = ["hourly", "daily", "weekly", "monthly", "yearly"];

/// The cron lines of one workflow. Two that give the same time fire once.
#[derive(Clone, Debug)]
pub struct Schedule(Vec<(String, Cron)>);

impl Schedule {
    /// Reads one entry: a cron line, or a map with one.
    pub(super) fn read(entry: Node<'_>, problems: &mut Problems) -> Result<Self, Error> {
        let [node, ..] = match entry.is_text() {
            true => [Some(entry), None, None],
            false => problems.limits(Some(entry), ["cron", "if", "coalesce"])?,
        };
        let node = node.ok_or_else(|| {
            entry.invalid("a schedule needs a cron line", "add `- cron: \"0 3 * * *\"`")
        })?;
        let mut line = node.text()?.split_whitespace().collect::<Vec<_>>().join(" ");
        if WORDS.iter().any(|word| line.eq_ignore_ascii_case(word)) {
            line = format!("@{}", line.to_lowercase());
        }
        let invalid = |why: &str| {
            node.invalid(
                format_args!("`{}` is not a cron line: {why}", text::gist(&line, 60)),
                "write minute, hour, day, month and weekday, in UTC and in quotes: \"30 2 * * 1-5\"",
            )
        };
        let fields = line.split(' ').count();
        if !matches!(fields, 5 | 6) && !line.starts_with('@') {
            return Err(invalid(&format!("it has {}, not 5 or 6", text::count(fields, "field"))));
        }
        let parser = CronParser::builder().seconds(Seconds::Optional).year(Year::Disallowed);
        let cron = parser.sloppy_ranges(true).build().parse(&line);
        let cron = cron.map_err(|error| invalid(&text::gist(&error.to_string(), 120)))?;
        if cron.find_next_occurrence(&utc(Timestamp::UNIX_EPOCH), true).is_err() {
            return Err(invalid("that day never comes"));
        }
        Ok(Self(vec![(line, cron)]))
    }

    pub(super) fn extend(&mut self, more: &Self) {
        self.0.extend_from_slice(&more.0);
    }

    pub fn lines(&self) -> Vec<&str> {
        self.0.iter().map(|(line, _)| line.as_str()).collect()
    }

    pub fn next_after(&self, time: Timestamp) -> Option<Timestamp> {
        let next = self.0.iter().map(|(_, cron)| cron.find_next_occurrence(&utc(time), false));
        next.flatten().map(|next| next.timestamp()).min()
    }

    /// Returns the last scheduled time that is not after `time`, with its cron line.
    pub fn latest(&self, time: Timestamp) -> Option<(Timestamp, &str)> {
        let latest = self.0.iter().filter_map(|(line, cron)| {
            Some((cron.find_previous_occurrence(&utc(time), true).ok()?.timestamp(), line.as_str()))
        });
        latest.max()
    }
}

/// Converts to UTC in whole seconds, since a fraction would carry over into the times found.
fn utc(time: Timestamp) -> ZonedDateTime {
    Timestamp::from_second(time.as_second()).unwrap_or(time).to_zoned_datetime(TimeZone::UTC)
}
