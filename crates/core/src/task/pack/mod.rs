//! The Pack: a Task as text for its next holder, within a budget.
//!
//! It reads no clock, so the same Task, content, reader and budget give the same bytes.

mod fit;
mod lines;

use serde::{Deserialize, Serialize};

use self::fit::{Detail, Section};
use super::{
    CurrentContent, Evidence, NumberRanges, Session, SessionState, Statement, StatementKind, Task,
    Verdict,
};
use crate::ids::{SessionId, TaskNumber};

pub use lines::statement as statement_line;

/// The default size of a Pack, in UTF-16 units. With its opening, a Pack of this size fits in a
/// hook's output.
pub const DEFAULT_BUDGET: usize = 8_000;

/// How many of the Sessions that ended as abandoned get a line.
const ABANDONED_LISTED: usize = 3;

/// How many commands' last runs are listed.
const RUNS_LISTED: usize = 5;

/// Which statements a reader asks for. With neither field set, it is all that are not retired.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Selection {
    /// Words that must all occur, in any case.
    pub query: Option<String>,
    /// The statements with these numbers, even if they are retired.
    pub claims: Option<NumberRanges>,
}

impl Selection {
    pub fn is_everything(&self) -> bool {
        *self == Self::default()
    }

    /// Returns the selected statements, oldest first.
    pub fn of<'a>(&self, task: &'a Task) -> Vec<&'a Statement> {
        let query = self.query.as_deref().unwrap_or_default().to_lowercase();
        let matches = |statement: &Statement| {
            let rationale = statement.rationale.as_deref().unwrap_or_default();
            let text = format!("{} {rationale}", statement.text).to_lowercase();
            query.split_whitespace().all(|word| text.contains(word))
        };
        let chosen = task.statements.iter().filter(|statement| match &self.claims {
            Some(claims) => claims.contains(statement.number),
            None => statement.retired.is_none(),
        });
        chosen.filter(|statement| query.is_empty() || matches(statement)).collect()
    }
}

#[derive(Clone, Copy)]
pub struct Pack<'a> {
    pub task: &'a Task,
    pub number: TaskNumber,
    pub current: &'a CurrentContent,
    /// The reader's open Session.
    pub own: Option<SessionId>,
    pub selection: &'a Selection,
}

impl<'a> Pack<'a> {
    /// Renders at most `budget` UTF-16 units, unless what is never left out is longer by itself.
    pub fn render(self, budget: usize) -> String {
        let task = self.task;
        let mut head = lines::heading(task, self.number);
        head.extend(
            self.current
                .missing_work
                .iter()
                .map(|missing_work| lines::missing_work(missing_work, self.number)),
        );
        head.extend(self.current.is_out_of_time.then(|| lines::out_of_time(self.number)));
        head.extend(lines::proof(task, self.current));
        head.push(lines::next_action(task));
        head.push(lines::session_count(task, 0));
        head.extend(task.sessions.open().map(|session| lines::session(task, session, self.own)));
        let count_line = head.len() - task.sessions.open().count() - 1;

        let sections = self.sections();
        // Whoever asks for statements by number or by word wants their whole text.
        let fitted = fit::fit(&head, &sections, budget, self.selection.is_everything());
        let listed = fitted.shown[ENDED_SECTION];
        head[count_line] = lines::session_count(task, listed);
        fitted.text(head)
    }

    /// The Evidence that gets a line of its own.
    pub fn runs(task: &Task) -> Vec<&Evidence> {
        let mut runs = task.evidence.latest();
        // A count that fell must not drop out of sight behind newer commands.
        runs.sort_by_key(|run| run.fell_from.is_none());
        runs.truncate(RUNS_LISTED);
        runs
    }

    /// Builds the sections in the order in which they are printed, which is also the order in which
    /// they get room.
    fn sections(self) -> Vec<Section<'a>> {
        let Self { task, current, .. } = self;
        let chosen = self.selection.of(task);
        let (mut open, mut decisions, mut retired) = (Vec::new(), Vec::new(), Vec::new());
        let (mut verified, mut unverified) = (Vec::new(), Vec::new());
        for statement in chosen.iter().rev().copied() {
            match statement.kind {
                _ if statement.retired.is_some() => retired.push(statement),
                StatementKind::NextAction => (),
                StatementKind::OpenItem => open.push(statement),
                StatementKind::Decision => decisions.push(statement),
                StatementKind::Fact => match task.status(statement, current).verdict() {
                    Verdict::Verified => verified.push(statement),
                    _ => unverified.push(statement),
                },
            }
        }
        let statements = |title, noun, items: Vec<&'a Statement>| {
            Section::new(title, noun, items, move |s, detail| {
                lines::statement(task, s, current, detail.limit())
            })
        };
        let ended = move |session: &&Session, _: Detail| lines::session(task, session, None);
        let mut sections = vec![Section::new("", "ended Session", listed_endings(task), ended)];
        if self.selection.is_everything() {
            let about = lines::about(task, current);
            let guidance = task.guidance.iter().rev().collect();
            let runs = Self::runs(task);
            sections.extend([
                Section::new("The Task:", "line about the Task", about, lines::labelled),
                Section::new(
                    "Guidance from the person:",
                    "piece of guidance",
                    guidance,
                    lines::guidance,
                )
                .of(task.guidance_given),
                Section::new(
                    "Latest Evidence, by command:",
                    "Evidence line",
                    runs,
                    move |run, _| lines::evidence(task, run, current),
                ),
            ]);
        } else {
            let found = vec![chosen.len()];
            sections.push(Section::new("", "count", found, |found, _| {
                format!("Statements that match what you asked for: {found}")
            }));
        }
        sections.extend([
            statements("Open items:", "open item", open),
            statements("Facts not to rely on as they stand:", "unverified fact", unverified),
            statements("Decisions:", "decision", decisions),
            statements(
                "Facts whose command passed on the present content:",
                "verified fact",
                verified,
            ),
            statements("Statements that no longer stand:", "retired statement", retired),
        ]);
        sections
    }
}

/// The ended Sessions come first, so that they follow the open ones.
const ENDED_SECTION: usize = 0;

/// The last Session to end, and the last few that ended as abandoned.
fn listed_endings(task: &Task) -> Vec<&Session> {
    let mut abandoned = 0;
    let mut ended = task.sessions.ended();
    let last = ended.first().map(|session| session.id);
    ended.retain(|session| {
        let is_abandoned = session.state() == SessionState::Abandoned;
        abandoned += usize::from(is_abandoned);
        Some(session.id) == last || (is_abandoned && abandoned <= ABANDONED_LISTED)
    });
    ended
}
