//! The note with which one engine's agent takes over from another's. The run's prompt and the Pack
//! come beside it, as for any new conversation.

use super::notes::{PersonsChanges, fenced, file_line, never_ran};
use super::switch::IdleConversation;
use super::{Goal, Mode, Run, Switch};
use crate::evidence::mask;
use crate::text::{self, quoted};

/// The most characters in the note. A pane gets it through a hook, which takes less.
pub fn budget(mode: Mode) -> usize {
    match mode {
        Mode::Headless => 24_000,
        Mode::Attended => 8_000,
    }
}

/// What the keeper has found for a switch.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct HandOverReport {
    /// The changes that the next agent does not know. `None` where git can't tell.
    pub work: Option<PersonsChanges>,
    /// The next engine no longer has the conversation that the run had kept for it.
    pub is_conversation_lost: bool,
}

/// `run` is as it was before the switch. Each part has a share of the budget, and the diff the rest.
pub fn note(run: &Run, switch: &Switch, report: &HandOverReport) -> String {
    let kept = run.engines.idle[switch.engine].conversation.as_ref();
    let resumed = kept.filter(|_| !report.is_conversation_lost);
    let budget = budget(run.spec.mode);
    let mut note = opening(run, switch, resumed.is_some());
    note += &guidance(run, resumed, budget / 4);
    note += &run.goal.as_ref().map(|goal| check(goal, budget / 8)).unwrap_or_default();
    note += &latest_words(run, switch, resumed.is_some(), budget / 8);
    let closing = "\nBuild on this work, and do not start over. Read files before you rely on them. \
                   Continue with the task.";
    let room = budget.saturating_sub(length(&note) + closing.len());
    note + &changes(report.work.as_ref(), resumed.is_some(), room) + closing
}

fn length(text: &str) -> usize {
    text.chars().count()
}

fn opening(run: &Run, switch: &Switch, is_back: bool) -> String {
    let why = match &switch.cause {
        Some(cause) => format!("it could not go on ({})", text::gist(cause, 300)),
        None => "the person switched engines".into(),
    };
    let from = run.engine;
    let who = if is_back {
        format!("The work is yours again. While you were stopped, {from} had it, until {why}.")
    } else {
        format!("You take this run over from another agent, {from}, since {why}.")
    };
    let stopped = run.status.reason.as_deref().filter(|_| switch.cause.is_none());
    let stopped = stopped
        .map(|reason| format!(" The run was {} ({}).", run.state(), text::gist(reason, 200)));
    format!(
        "[Baton] {who}{} Its work is in your folder, and whatever it had running was stopped.{}\n",
        stopped.unwrap_or_default(),
        text::clip(&never_ran(run), 600)
    )
}

/// Quotes the latest of `texts` that fit, oldest first, and counts those that don't.
fn latest(texts: &[&str], mut room: usize) -> (String, usize) {
    // A long text leaves room for some of the others.
    let longest = room / texts.len().clamp(1, 3);
    let mut kept = Vec::new();
    for text in texts.iter().rev() {
        let quote = format!("{}\n\n", text::clip(&quoted(text), longest.saturating_sub(2)));
        let Some(left) = room.checked_sub(length(&quote)) else { break };
        room = left;
        kept.insert(0, quote);
    }
    (kept.concat(), texts.len() - kept.len())
}

fn guidance(run: &Run, resumed: Option<&IdleConversation>, room: usize) -> String {
    let unread = run.dialogue.guidance.iter().skip(resumed.map_or(0, |it| it.guidance_read));
    let texts: Vec<&str> = unread.map(String::as_str).collect();
    let earlier = |count| format!(" ({count} earlier left out; `memprove pack` has the guidance)");
    match latest(&texts, room) {
        _ if texts.is_empty() => String::new(),
        (quotes, left_out) => format!(
            "\nWhat the person has said{}, which holds for you too{}:\n{quotes}",
            if resumed.is_some() { " meanwhile" } else { " since the prompt" },
            if left_out > 0 { earlier(left_out) } else { String::new() }
        ),
    }
}

fn latest_words(run: &Run, switch: &Switch, is_back: bool, room: usize) -> String {
    let is_news = |(engine, _): &&(_, String)| !is_back || *engine != switch.engine;
    let said = run.dialogue.said.iter().rev().take_while(is_news);
    let mut texts: Vec<&str> = said.map(|(_, text)| text.as_str()).collect();
    texts.reverse();
    if texts.is_empty() {
        return String::new();
    }
    format!("\nThe last agent's latest words, which are only claims:\n{}", latest(&texts, room).0)
}

fn check(goal: &Goal, room: usize) -> String {
    let command = text::gist(&mask(&goal.command), 200);
    let Some(last) = goal.last.as_ref().or(goal.baseline.as_ref()) else {
        return format!("\nThe check `{command}` has not run yet.\n");
    };
    let when = if goal.last.is_some() { "when it last ran" } else { "before the work began" };
    let result = text::gist(&goal.refutation().unwrap_or_else(|| last.result()), 200);
    let line = format!("\nThe check `{command}`, {when}: {result}.");
    let title = " The end of its output:\n";
    let output = goal.telling_output().trim_end();
    let room = room.saturating_sub(length(&line) + title.len());
    let end = |size: usize| output.chars().skip(length(output).saturating_sub(size)).collect();
    match fenced_within("", room, end).filter(|_| !output.is_empty()) {
        Some(block) => format!("{line}{title}{block}\n"),
        None => line + "\n",
    }
}

/// The longest `part` that fits with its fences, which grow with the backticks in it.
fn fenced_within(language: &str, room: usize, part: impl Fn(usize) -> String) -> Option<String> {
    let halved = |size: &usize| Some(size / 2).filter(|size| *size > 0);
    std::iter::successors(room.checked_sub(20), halved)
        .map(|size| fenced(language, &part(size)))
        .find(|block| length(block) < room)
}

fn changes(work: Option<&PersonsChanges>, is_back: bool, room: usize) -> String {
    let since = if is_back { "since you stopped" } else { "so far" };
    let Some(work) = work else { return format!("\nThere is no list of the changes {since}.\n") };
    if work.files.is_empty() {
        return format!("\nNo file has changed {since}.\n");
    }
    let mut text = format!("\nFiles changed {since}, by that agent or by the person:\n");
    for (index, file) in work.files.iter().enumerate() {
        if length(&text) > room / 4 {
            text += &format!("- and {} more\n", work.files.len() - index);
            break;
        }
        text += &format!("- {}\n", text::gist(&file_line(file), 200));
    }
    let whole = work.whole.as_ref().map(|command| format!("`{command}` shows the whole diff.\n"));
    let whole = whole.unwrap_or_default();
    let room = room.saturating_sub(length(&text) + length(&whole) + 2);
    let diff = fenced_within("diff", room, |size| text::clip(&work.patch, size).into_owned());
    format!("{text}\n{}\n{whole}", diff.unwrap_or_default())
}
