//! The lanes, laid out in percent of the width.
//!
//! A span's width goes with the square root of its length, so that a night's wait leaves room for
//! the minutes of work around it.

use std::time::Duration;

use askama::Template;
use baton_core::ids::EngineId;
use baton_core::run::{Holder, State};
use baton_core::text::{self, clip};
use baton_runs::history::{EntryKind, Lane, Lanes, RunHistory, Span};
use jiff::Timestamp;

use super::checks;
use crate::text::{between, local};

/// Bars or marks that are nearer than this could not be told apart, and are drawn as one.
const MIN_WIDTH: f64 = 0.2;
/// The room that a mark gets, as long as its lane has that much for each.
const MARK_ROOM: f64 = 1.5;
/// The room that a bar's label needs, and that a time on the axis does.
const LABEL_ROOM: f64 = 5.0;
const TICK_ROOM: f64 = 9.0;

struct Bar {
    x: f64,
    width: f64,
    label: Option<String>,
    title: String,
    stretch: usize,
}

struct Track {
    name: &'static str,
    class: &'static str,
    total: String,
    bars: Vec<Bar>,
}

struct Mark {
    x: f64,
    class: &'static str,
    title: String,
    address: String,
}

#[derive(Template)]
#[template(path = "timeline.html")]
pub struct Timeline {
    run: String,
    tracks: Vec<Track>,
    marks: [(&'static str, Vec<Mark>); 2],
    ticks: Vec<(f64, String)>,
    end: String,
}

struct Placed<'a> {
    span: &'a Span,
    ended: Timestamp,
    x: f64,
    width: f64,
}

fn place(spans: &[Span], now: Timestamp) -> Vec<Placed<'_>> {
    let weight =
        |span: &Span| (between(span.began, span.ended.unwrap_or(now)).as_secs_f64() + 0.001).sqrt();
    let (whole, mut x) = (spans.iter().map(weight).sum::<f64>(), 0.0);
    let placed = spans.iter().map(|span| {
        let width = 100.0 * weight(span) / whole;
        x += width;
        Placed { span, ended: span.ended.unwrap_or(now), x: x - width, width }
    });
    placed.collect()
}

/// An agent goes by its engine's name once the run has had several.
pub fn agent_name(engine: EngineId, lanes: &Lanes) -> &'static str {
    if lanes.engines().len() > 1 { baton_engine::get(engine).display_name() } else { "Agent" }
}

fn duration(length: Duration) -> String {
    if length.as_secs() == 0 { "<1s".into() } else { text::duration(length) }
}

fn position(placed: &[Placed<'_>], time: Timestamp) -> f64 {
    placed.get(placed.partition_point(|p| p.ended < time)).map_or(100.0, |p| {
        let part = |to| between(p.span.began, to).as_secs_f64();
        p.x + p.width * part(time) / part(p.ended).max(0.001)
    })
}

fn track<'a>(
    placed: impl IntoIterator<Item = &'a Placed<'a>>,
    lane: Lane,
    name: &'static str,
    class: &'static str,
) -> Track {
    let (mut bars, mut total) = (Vec::<Bar>::new(), Duration::ZERO);
    for &Placed { span, ended, x, width } in placed.into_iter().filter(|p| p.span.lane == lane) {
        total += between(span.began, ended);
        let length = duration(between(span.began, ended));
        if let Some(last) = bars.last_mut().filter(|last| x + width - last.x < MIN_WIDTH) {
            last.width = MIN_WIDTH;
            continue;
        }
        let doing = match (lane, span.state) {
            (Lane::Agent, _) => "The agent at work".into(),
            (Lane::Person, State::TakenOver) => "Taken over by you".into(),
            (Lane::Person, State::Running) => "Your turn".into(),
            (Lane::Person, state) => format!("You made edits while the run was {state}"),
            (_, State::Waiting) => "Waiting in the inbox".into(),
            (_, state) => format!("The run was {state}"),
        };
        let title = format!("{doing}: {length} from {}", local(span.began, "%a %H:%M:%S"));
        let label = (width >= LABEL_ROOM).then_some(length);
        bars.push(Bar { x, width: width.max(MIN_WIDTH), label, title, stretch: span.stretch + 1 });
    }
    let total = if bars.is_empty() { String::new() } else { duration(total) };
    Track { name, class, total, bars }
}

fn marks(
    RunHistory { run, entries, .. }: &RunHistory,
    placed: &[Placed<'_>],
) -> [(&'static str, Vec<Mark>); 2] {
    let (mut commits, mut checks, id) = (Vec::new(), Vec::new(), run.spec.id);
    for (index, entry) in entries.all.iter().enumerate() {
        let mark =
            |class, title, address| Mark { x: position(placed, entry.time), class, title, address };
        match &entry.what {
            EntryKind::Committed { by, saved } => {
                let page = entries.end_around(index).map(|end| format!("?end={end}"));
                commits.push(mark(
                    if *by == Holder::Agent { "agent" } else { "person" },
                    format!("Commit {}: {}", saved.commit.short(), clip(&saved.subject, 200)),
                    format!("runs/{id}{}#entry-{index}", page.unwrap_or_default()),
                ));
            }
            EntryKind::Checked(check) => checks.push(mark(
                checks::class(check),
                format!("{}: {}", checks::name(check), check.result),
                checks::check_address(id, check.position),
            )),
            _ => {}
        }
    }
    [("Commits", spread(commits)), ("Checks", spread(checks))]
}

/// Moves marks apart that would cover each other, as the commits that were recorded together do.
fn spread(mut marks: Vec<Mark>) -> Vec<Mark> {
    let room = MARK_ROOM.min(100.0 / marks.len() as f64);
    if room < MIN_WIDTH {
        marks.dedup_by(|next, kept| next.x - kept.x < MIN_WIDTH && next.class == kept.class);
        return marks;
    }
    let mut limit = 100.0_f64;
    for (index, mark) in marks.iter_mut().enumerate().rev() {
        mark.x = mark.x.min(limit).max(index as f64 * room);
        limit = mark.x - room;
    }
    marks
}

impl Timeline {
    pub fn new(history: &RunHistory) -> Self {
        let RunHistory { run, lanes, .. } = history;
        let (spans, now) = (lanes.spans(), Timestamp::now());
        let placed = place(spans, now);
        let marks = marks(history, &placed);
        let ended = spans.last().and_then(|last| last.ended);
        let length = spans.first().map(|first| between(first.began, ended.unwrap_or(now)));
        let format = match length.unwrap_or_default().as_secs() {
            ..1800 => "%H:%M:%S",
            1800..43200 => "%H:%M",
            _ => "%a %H:%M",
        };
        let mut ticks = Vec::<(f64, String)>::new();
        for Placed { span, x, .. } in placed.iter().filter(|p| p.x < 100.0 - 2.0 * TICK_ROOM) {
            if ticks.last().is_none_or(|(last, _)| x - last >= TICK_ROOM) {
                ticks.push((*x, local(span.began, format)));
            }
        }
        let mut engines = lanes.engines();
        engines.extend(engines.is_empty().then_some(run.engine));
        let agents = engines.iter().map(|&engine| {
            let own = placed.iter().filter(|p| {
                lanes.stretches.get(p.span.stretch).is_some_and(|it| it.engine == engine)
            });
            track(own, Lane::Agent, agent_name(engine, lanes), "agent")
        });
        let others = [
            track(&placed, Lane::Person, "You", "person"),
            track(&placed, Lane::Waiting, "Waiting", "idle"),
        ];
        let tracks = agents.chain(others).collect();
        let end = ended.map_or("now".into(), |ended| local(ended, format));
        Self { run: run.spec.id.to_string(), tracks, marks, ticks, end }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn marks_of_one_moment_are_drawn_side_by_side_within_the_lane() {
        let mark = |x| Mark { x, class: "agent", title: String::new(), address: String::new() };
        let marks = spread([0.0, 0.0, 50.0, 100.0, 100.0].map(mark).into());
        let places: Vec<f64> = marks.iter().map(|mark| mark.x).collect();
        assert_eq!(places, [0.0, 1.5, 50.0, 98.5, 100.0]);
    }
}
