//! A policy file's `delivery`: when notes are not announced.

use jiff::civil::Time;

use crate::Error;
use crate::yaml::{Node, section};

/// A stretch of each day in local time, which may cross midnight. It does not include its end.
#[derive(Clone, Copy, Debug)]
pub(crate) struct QuietHours {
    from: Time,
    until: Time,
}

impl QuietHours {
    pub fn contains(self, time: Time) -> bool {
        match self.from < self.until {
            true => self.from <= time && time < self.until,
            false => self.from <= time || time < self.until,
        }
    }
}

/// Returns the quiet hours, if the section has that key.
pub(crate) fn read(
    node: Option<Node<'_>>,
    warnings: &mut Vec<String>,
) -> Result<Option<Vec<QuietHours>>, Error> {
    let [hours, digest] = section(node, ["quiet_hours", "digest"])?;
    if let Some(digest) = digest {
        let why = "each note is announced when it comes, and `lk report` sums up";
        warnings.push(digest.ignored_warning("digest", why));
    }
    let Some(hours) = hours else { return Ok(None) };
    let ranges = if hours.is_text() { vec![hours] } else { hours.items("an entry")? };
    ranges.into_iter().map(range).collect::<Result<_, _>>().map(Some)
}

fn range(node: Node<'_>) -> Result<QuietHours, Error> {
    let ends = node.text()?.split_once(['-', '–', '—']);
    let (from, until) =
        ends.and_then(|(a, b)| time_of_day(a).zip(time_of_day(b))).ok_or_else(|| {
            node.invalid("this is not a range of two times of day", "write it like \"23:00-07:00\"")
        })?;
    // `00:00-24:00` is the whole day, and any other range with equal ends may mean none of it.
    if from == until && !node.text()?.trim_end().ends_with("24:00") {
        return Err(node.invalid("this range ends where it starts", "\"00:00-24:00\" is all day"));
    }
    Ok(QuietHours { from, until })
}

fn time_of_day(text: &str) -> Option<Time> {
    match text.trim() {
        "24:00" => Some(Time::midnight()),
        text => Time::strptime("%H:%M", text).ok(),
    }
}
