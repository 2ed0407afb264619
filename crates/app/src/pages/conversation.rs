//! A page of a run's entries, in words.

use askama::Template;
use baton_core::call::{Level, ToolName};
use baton_core::run::{
    Answer, CallOutcome, Closing, Holder, Item, Merged, MessageKind, Run, State,
};
use baton_core::text::{clip, count};
use baton_runs::history::{CallEnd, Delivery, Entry, EntryKind, RunHistory, closing_words};

use super::checks;
use crate::text::{Markdown, local, sentence};

/// How many characters of a call or a message the page shows, so that a page stays small.
const CALL_SHOWN: usize = 2000;
const WORDS_SHOWN: usize = 20_000;

#[derive(Default)]
struct Line {
    index: usize,
    time: String,
    /// The date, if it differs from that of the line before.
    day: Option<String>,
    class: &'static str,
    who: String,
    text: String,
    prose: Option<Markdown>,
    /// What came of it, and the class that colours that.
    outcome: Option<(&'static str, String)>,
    /// The address of a check's output.
    output: Option<String>,
    /// The position of a message that the person can take back.
    withdrawable: Option<u64>,
}

#[derive(Template)]
#[template(path = "conversation.html")]
pub struct Conversation {
    run: String,
    lines: Vec<Line>,
    earlier: usize,
    /// The end of the next page, unless this is the latest.
    later: Option<usize>,
    is_working: bool,
}

impl Conversation {
    pub fn new(RunHistory { run, entries, .. }: &RunHistory, end: Option<usize>) -> Self {
        let (page, workdir) = (entries.page(end), format!("{}/", run.spec.workdir.display()));
        let mut last_day = String::new();
        let line = |index: usize| {
            let Entry { time, what } = &entries.all[index];
            let today = local(*time, "%A, %-d %B");
            let day = (today != last_day).then(|| today.clone());
            last_day = today;
            Line { index, time: local(*time, "%H:%M:%S"), day, ..describe(what, run, &workdir) }
        };
        Self {
            run: run.spec.id.to_string(),
            earlier: page.start,
            later: (page.end < entries.all.len()).then(|| page.end + page.len().max(1)),
            is_working: run.is_working(),
            lines: page.map(line).collect(),
        }
    }
}

fn describe(what: &EntryKind, run: &Run, workdir: &str) -> Line {
    let line = |class, who: &str, text: &str| Line {
        class,
        who: who.into(),
        text: clip(text.trim(), WORDS_SHOWN).into(),
        ..Line::default()
    };
    let call = |subject: &str| clip(&subject.replace(workdir, ""), CALL_SHOWN).into_owned();
    match what {
        EntryKind::UserMessage(text) => line("told", "You", text),
        EntryKind::UserCommand(text) => line("told typed-command", "You", text),
        EntryKind::Queued { kind, text, position, delivery } => {
            let is_feedback = *kind == MessageKind::Feedback;
            let (class, who) = if is_feedback { ("feedback", "Feedback") } else { ("told", "You") };
            Line {
                outcome: undelivered(*delivery, run),
                withdrawable: run.withdrawable(Some(*position)).pop(),
                ..line(class, who, text)
            }
        }
        EntryKind::AgentMessage(text) => Line {
            prose: Some(Markdown(clip(text, WORDS_SHOWN).into())),
            ..line("said", "Agent", "")
        },
        EntryKind::Called { tool, subject, by_subagent, ruling, end } => {
            let rule = ruling.rule.as_ref().map_or("the default level", |rule| &rule.0);
            let outcome = match ruling.level {
                Level::Deny => Some(("bad", format!("refused by {rule}"))),
                _ => unsuccessful(*end).or(by_subagent.then(|| ("quiet", "subagent".into()))),
            };
            Line { outcome, ..line("call", short(tool), &call(subject)) }
        }
        EntryKind::Asked { item, closing, end } => {
            let asked = match &**item {
                Item::Approval { held, .. } => {
                    line("call held", short(&held.tool), &call(&held.action.subject()))
                }
                Item::Question { text, .. } | Item::CheckQuestion { text, .. } => {
                    line("held", "Asked", text)
                }
                Item::Start { text } => line("held", "Held", text),
                Item::Note { text, .. } => line("remark", "Note", text),
                item => line("remark", "Note", &item.summary()),
            };
            let outcome = match (closing, unsuccessful(*end)) {
                (
                    Some(Closing::Answered(Answer::Approve { .. }) | Closing::InPane),
                    Some((class, how)),
                ) => (class, format!("{}; {how}", closed(closing.as_ref()).1)),
                _ => closed(closing.as_ref()),
            };
            Line { outcome: item.blocks().then_some(outcome), ..asked }
        }
        EntryKind::Committed { by, saved } => {
            let (class, who) = match by {
                Holder::Agent => ("remark", "Commit"),
                Holder::Person => ("remark persons-commit", "Your commit"),
            };
            line(class, who, &format!("{} {}", saved.commit.short(), saved.subject))
        }
        EntryKind::Checked(check) => Line {
            outcome: Some((checks::class(check), check.result.clone())),
            output: Some(checks::check_address(run.spec.id, check.position)),
            ..line("call check", checks::name(check), &call(&check.command))
        },
        EntryKind::Round { number, cause } => {
            line("remark entered", &format!("Round {number}"), cause)
        }
        EntryKind::PullRequest(words) => line("remark", "Pull request", words),
        EntryKind::Landed(commit) => {
            line("remark entered", "Landed", &format!("as {}", commit.short()))
        }
        EntryKind::Proved(level) => line("remark", "Proof", &level.to_string()),
        EntryKind::CheckChanged(command) => line("call check", "New check", &call(command)),
        EntryKind::Updated(Merged { update, conflicts, .. }) => {
            let files = clip(&conflicts.join(", "), CALL_SHOWN).into_owned();
            let outcome = (!files.is_empty()).then(|| ("wait", format!("conflicts in {files}")));
            Line { outcome, ..line("remark", "Merged", &update.name) }
        }
        EntryKind::Switched { to, cause } => {
            let cause = cause.as_ref().map_or(", on your order".into(), |it| format!(": {it}"));
            line("turn", baton_engine::get(*to).display_name(), &format!("took over{cause}"))
        }
        EntryKind::TakenOver => line("turn", "You", "took over"),
        EntryKind::HandedBack { summary, files } => {
            let files = (*files > 0).then(|| format!(" {}", count(*files, "changed file")));
            let summary = summary.as_ref().map(|summary| format!(": {summary}"));
            let words = [Some("handed back".into()), files, summary];
            line("turn", "You", &words.into_iter().flatten().collect::<String>())
        }
        EntryKind::Entered { state: State::Running, .. } => line("remark", "Resumed", ""),
        EntryKind::Entered { state, reason } => line(
            "remark entered",
            &sentence(&state.to_string()),
            reason.as_deref().unwrap_or_default(),
        ),
        EntryKind::Problem(words) => line("held", "Problem", words),
    }
}

fn unsuccessful(end: Option<CallEnd>) -> Option<(&'static str, String)> {
    let is_fault = matches!(end?.outcome, Some(CallOutcome::Failed | CallOutcome::Refused));
    Some((if is_fault { "bad" } else { "quiet" }, end?.words()?.into()))
}

fn undelivered(delivery: Delivery, run: &Run) -> Option<(&'static str, String)> {
    let (class, words) = match delivery {
        Delivery::Read => return None,
        Delivery::Unread if run.state().has_ended() => ("wait", "unread"),
        Delivery::Unread => ("wait", "unread so far"),
        Delivery::Withdrawn => ("quiet", "withdrawn unread"),
        Delivery::Dropped => ("quiet", "unread when the run ended, and never sent"),
    };
    Some((class, words.into()))
}

/// A tool's name without its MCP server.
fn short(tool: &ToolName) -> &str {
    tool.0.rsplit('/').next().unwrap_or_default()
}

fn closed(closing: Option<&Closing>) -> (&'static str, String) {
    let Some(closing) = closing else { return ("wait", "waits for you".into()) };
    let class = match closing {
        Closing::Answered(Answer::Approve { .. } | Answer::Ack) => "good",
        Closing::Answered(Answer::Deny { .. }) => "bad",
        Closing::Answered(Answer::Steer { .. } | Answer::Reply { .. } | Answer::Replies { .. })
        | Closing::InPane => "yours",
        Closing::Withdrawn => "quiet",
    };
    (class, closing_words(closing, CALL_SHOWN))
}
