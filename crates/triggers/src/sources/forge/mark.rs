//! How far a workflow has read its forge. An edit of its filters moves no position, so it neither
//! repeats an event nor loses one.

use std::collections::BTreeMap;
use std::fmt;

use baton_config::workflow::ForgeTrigger;
use baton_core::forge::RepoName;
use baton_core::forge_event::EventKind;
use baton_runs::workflows::ForgeStatus;
use jiff::{SignedDuration, Timestamp};
use serde::{Deserialize, Serialize};

/// In seconds. A forge can show an event late, so at least this much is read again at each poll. A
/// position also moves in steps of it, so that an idle poll repeats the last one's requests.
const OVERLAP: i64 = 600;

/// One kind of event in one repository.
#[derive(Clone, Debug, PartialEq)]
pub struct Feed {
    /// `None` for that of `origin`.
    pub repo: Option<RepoName>,
    pub kind: EventKind,
}

impl Feed {
    pub fn all_of(trigger: &ForgeTrigger) -> Vec<Self> {
        let named = trigger.repos.iter().cloned().map(Some);
        let repos = named.chain(trigger.repos.is_empty().then_some(None));
        repos.map(|repo| Self { repo, kind: trigger.event }).collect()
    }
}

impl fmt::Display for Feed {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let repo = self.repo.as_ref().map_or("origin".into(), RepoName::to_string);
        write!(f, "{} {}", repo.to_lowercase(), self.kind)
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Mark {
    #[serde(flatten)]
    pub status: ForgeStatus,
    sets: Vec<ForgeTrigger>,
    /// The sets that it had before, each until it was edited, for the events that may be unread.
    earlier_sets: Vec<(Vec<ForgeTrigger>, Time)>,
    positions: BTreeMap<String, Position>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Position {
    /// Earlier events are dealt with.
    from: Time,
    /// The later events that are dealt with, by id, with their times.
    seen: BTreeMap<String, Timestamp>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
struct Time {
    at: Timestamp,
    /// Until the forge has answered, it is by this machine's clock.
    is_local: bool,
}

impl Mark {
    pub fn is_for(&self, sets: &[ForgeTrigger]) -> bool {
        self.sets == sets
    }

    /// Has these sets apply from `now` on. The feeds that they add start then.
    pub fn set_filters(&mut self, sets: Vec<ForgeTrigger>, now: Timestamp) {
        let now = Time { at: round_down(now, 1), is_local: true };
        let keys: Vec<_> = sets.iter().flat_map(Feed::all_of).map(|it| it.to_string()).collect();
        self.positions.retain(|key, _| keys.contains(key));
        for key in keys {
            self.positions.entry(key).or_insert(Position { from: now, seen: BTreeMap::new() });
        }
        self.earlier_sets.push((std::mem::replace(&mut self.sets, sets), now));
    }

    /// The sets that the workflow had at a time. An event has to pass one of those too, so that a
    /// wider filter does not fire for the past.
    pub fn sets_at(&self, time: Timestamp) -> &[ForgeTrigger] {
        let earlier = self.earlier_sets.iter().find(|(_, until)| time < until.at);
        earlier.map_or(&self.sets, |(sets, _)| sets)
    }

    /// Puts its new times on the clock of a forge that is ahead by `skew`.
    pub fn set_clock(&mut self, skew: SignedDuration) {
        let starts = self.positions.values_mut().map(|position| &mut position.from);
        for time in starts.chain(self.earlier_sets.iter_mut().map(|(_, until)| until)) {
            if std::mem::take(&mut time.is_local) {
                time.at = round_down(time.at + skew, 1);
            }
        }
    }

    /// From when a feed is to be read.
    pub fn start(&self, feed: &Feed) -> Timestamp {
        self.positions[&feed.to_string()].from.at
    }

    /// In any feed, since two can be of one repository.
    pub fn has_seen(&self, id: &str) -> bool {
        self.positions.values().any(|position| position.seen.contains_key(id))
    }

    pub fn add_seen(&mut self, feed: &Feed, id: &str, time: Timestamp) {
        self.position(feed).seen.insert(id.to_owned(), time);
    }

    /// For a feed whose events have all been dealt with, as the forge showed them at `read_at`.
    pub fn advance(&mut self, feed: &Feed, read_at: Timestamp) {
        let Position { from, seen, .. } = self.position(feed);
        from.at = round_down(read_at - SignedDuration::from_secs(OVERLAP), OVERLAP).max(from.at);
        seen.retain(|_, time| *time >= from.at);
        let earliest = self.positions.values().map(|position| position.from.at).min();
        self.earlier_sets.retain(|(_, until)| Some(until.at) > earliest);
    }

    fn position(&mut self, feed: &Feed) -> &mut Position {
        self.positions
            .get_mut(&feed.to_string())
            .expect("each feed has had one since it was loaded")
    }
}

fn round_down(time: Timestamp, seconds: i64) -> Timestamp {
    Timestamp::from_second(time.as_second() / seconds * seconds).unwrap_or(time)
}

#[cfg(test)]
mod tests {
    use super::*;

    const ISSUES: Feed = Feed { repo: None, kind: EventKind::Issues };
    const PUSHES: Feed = Feed { repo: None, kind: EventKind::Push };

    fn at(time: &str) -> Timestamp {
        format!("2026-01-01T{time}Z").parse().unwrap()
    }

    fn sets(feeds: &[Feed]) -> Vec<ForgeTrigger> {
        let set = |feed: &Feed| {
            let mut set = ForgeTrigger::default();
            set.event = feed.kind;
            set
        };
        feeds.iter().map(set).collect()
    }

    #[test]
    fn a_feed_and_a_filter_start_when_they_were_first_seen_by_the_forges_clock() {
        let (mut mark, hour) = (Mark::default(), SignedDuration::from_hours(1));
        mark.set_filters(sets(&[ISSUES]), at("10:00:05.9"));
        mark.set_clock(-hour);
        mark.set_filters(sets(&[ISSUES, PUSHES]), at("12:00:00"));
        mark.set_clock(hour);

        assert_eq!([mark.start(&ISSUES), mark.start(&PUSHES)], [at("09:00:05"), at("13:00:00")]);
        let counts = ["09:00:04", "12:59:59", "13:00:00"].map(|it| mark.sets_at(at(it)).len());
        assert_eq!(counts, [0, 1, 2]);
    }

    #[test]
    fn an_event_is_remembered_for_as_long_as_it_is_read_again() {
        let mut mark = Mark::default();
        mark.set_filters(sets(&[ISSUES]), at("10:00:05"));
        mark.advance(&ISSUES, at("10:00:06"));
        mark.add_seen(&ISSUES, "old", at("10:09:59"));
        mark.add_seen(&ISSUES, "new", at("10:10:00"));
        let before = mark.clone();

        mark.advance(&ISSUES, at("10:19:59"));
        assert_eq!(mark, before);

        mark.advance(&ISSUES, at("10:20:00"));
        mark.advance(&ISSUES, at("08:00:00"));
        assert_eq!(mark.start(&ISSUES), at("10:10:00"));
        assert_eq!((mark.has_seen("old"), mark.has_seen("new")), (false, true));
    }
}
