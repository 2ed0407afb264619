//! Runs, events and inbox items as text for a terminal. Whatever a person or an agent wrote goes
//! through `text::visible` or `text::one_line` first.

pub mod event;
pub mod landing;
pub mod proof;
pub mod report;
pub mod run;
pub mod table;

use anstyle::Style;
use baton::output::{BAD, BOLD, DIM, GOOD, WARN};
use baton_core::run::{Question, State};
use baton_core::text::{one_line, visible};
use baton_runs::{Detail, InboxItem};

fn state(state: State) -> String {
    let style = match state {
        State::Completed => GOOD,
        State::Waiting | State::Paused | State::TakenOver | State::Interrupted => WARN,
        State::Failed | State::Aborted => BAD,
        State::Queued | State::Running => Style::new(),
    };
    format!("{style}{state}{style:#}")
}

/// A labelled line, or `None` without a value.
fn field((name, value): (&str, Option<String>)) -> Option<String> {
    Some(labelled(name, &one_line(&value?)))
}

fn labelled(name: &str, styled: &str) -> String {
    format!("  {DIM}{name:13}{DIM:#}{styled}")
}

/// A block whose lines can't be mistaken for Baton's own.
fn indented(text: &str) -> String {
    visible(text).lines().map(|line| format!("    {line}")).collect::<Vec<_>>().join("\n")
}

pub fn patch(patch: &str) -> String {
    let line = |line: &str| {
        let style = match line.as_bytes().first() {
            _ if line.starts_with("+++") || line.starts_with("---") => BOLD,
            Some(b'+') => GOOD,
            Some(b'-') => BAD,
            Some(b'@') => DIM,
            _ => Style::new(),
        };
        format!("{style}{line}{style:#}")
    };
    visible(patch).lines().map(line).collect::<Vec<_>>().join("\n")
}

/// `number` is its place among several.
fn question(question: &Question, number: Option<usize>) -> String {
    let number = number.map(|number| format!("{number}. ")).unwrap_or_default();
    let header = question.header.as_ref().map(|it| format!("[{it}] ")).unwrap_or_default();
    let mut lines = vec![format!("\n{}", indented(&format!("{number}{header}{}", question.text)))];
    for option in &question.options {
        let description = option.description.as_ref().map(|it| format!(": {}", one_line(it)));
        lines.push(format!("    - {}{}", one_line(&option.label), description.unwrap_or_default()));
    }
    if question.multiple {
        lines.push(format!("    {DIM}One answer can name several, with commas between.{DIM:#}"));
    }
    lines.join("\n")
}

pub fn item(item @ InboxItem { row, detail }: &InboxItem) -> String {
    let mut parts = vec![format!("{BOLD}{} {}{BOLD:#} of {}", row.kind, row.seq, row.run)];
    match detail {
        Detail::Approval { tool, cwd, command, diff, ruling, expires } => {
            let rule = ruling.rule.as_ref().map_or("the default level", |rule| &rule.0);
            let reason =
                ruling.reason.as_ref().map(|reason| format!(": {reason}")).unwrap_or_default();
            parts.push(format!("Held by {}{}", one_line(rule), one_line(&reason)));
            parts.extend(expires.zip(ruling.timeout).map(|(at, timeout)| {
                let at = at.to_zoned_datetime(jiff::tz::TimeZone::system()).strftime("%F %T %Z");
                format!("{WARN}Unless you answer, it is {} at {at}.{WARN:#}", timeout.then)
            }));
            if ruling.floor {
                parts.push(format!(
                    "{WARN}It touches Baton's own rules or records. Approved, it runs outside the sandbox.{WARN:#}"
                ));
            }
            parts.push(format!("{}, in {}\n", one_line(&tool.0), one_line(&cwd.to_string_lossy())));
            parts.extend(command.as_deref().map(indented));
            parts.extend(diff.as_deref().map(patch));
        }
        Detail::Start { text, prompt } => {
            parts.push(format!("The run does not start unless you approve.\n\n{}", indented(text)));
            parts.push(format!("\nIts prompt:\n\n{}", indented(prompt)));
        }
        Detail::Words { questions: Some(questions), .. } => {
            let numbered = questions.iter().zip(1..);
            parts.extend(numbered.map(|(it, n)| question(it, (questions.len() > 1).then_some(n))));
        }
        Detail::Words { text, .. } => parts.push(format!("\n{}", indented(text))),
    }
    parts.push(format!("\n{}", row.kind.how_to_answer(row.seq, item.answer_count())));
    parts.join("\n")
}
