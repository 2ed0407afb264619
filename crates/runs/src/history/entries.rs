//! A run's events as a reader follows them: without the bookkeeping, and each call or question
//! together with what came of it.

use std::collections::HashMap;
use std::ops::Range;

use baton_core::call::{Ruling, ToolName};
use baton_core::ids::EngineId;
use baton_core::run::{
    Answer, CallId, Closing, Event, Holder, Item, ItemId, Merged, ProofLevel, Saved, State,
};
use baton_core::text;
use baton_ledger::LoggedEvent;
use jiff::Timestamp;

/// How many entries a page has.
const PAGE: usize = 200;

#[derive(Clone, Debug)]
pub struct Entry {
    pub time: Timestamp,
    pub what: EntryKind,
}

#[derive(Clone, Debug)]
pub enum EntryKind {
    /// The prompt, a follow-up or guidance.
    UserMessage(String),
    AgentMessage(String),
    Called {
        tool: ToolName,
        subject: String,
        by_subagent: bool,
        ruling: Ruling,
        ok: Option<bool>,
    },
    /// An approval stands in place of its call, and has that call's result.
    Asked {
        item: Box<Item>,
        closing: Option<Closing>,
        ok: Option<bool>,
    },
    Committed {
        by: Holder,
        saved: Saved,
    },
    Checked {
        command: String,
        result: String,
        passed: bool,
        baseline: bool,
    },
    Proved(ProofLevel),
    /// The person has given the run this check.
    CheckChanged(String),
    Updated(Merged),
    /// `cause` is `None` on the person's order.
    Switched {
        to: EngineId,
        cause: Option<String>,
    },
    TakenOver,
    HandedBack {
        summary: Option<String>,
        files: usize,
    },
    Entered {
        state: State,
        reason: Option<String>,
    },
    /// Something went wrong on the way, in a sentence.
    Problem(String),
}

#[derive(Clone, Debug, Default)]
pub struct Entries {
    pub all: Vec<Entry>,
    calls: HashMap<CallId, usize>,
    items: HashMap<ItemId, usize>,
}

impl Entries {
    /// The indices of the page that ends before `end`, or of the latest.
    pub fn page(&self, end: Option<usize>) -> Range<usize> {
        let end = end.map_or(self.all.len(), |end| end.min(self.all.len()));
        end.saturating_sub(PAGE)..end
    }

    /// The end of a page that has this entry in its middle, unless the latest page has it.
    pub fn end_around(&self, index: usize) -> Option<usize> {
        (index + PAGE < self.all.len()).then_some(index + PAGE / 2)
    }

    pub(super) fn follow(&mut self, logged: &LoggedEvent<'_>) {
        let next = self.all.len();
        match logged.event {
            Event::ToolCalled { call, .. } => _ = self.calls.insert(call.clone(), next),
            Event::ItemOpened(Item::Notified { .. }) => return,
            Event::ItemOpened(Item::Approval { call, .. })
                if let Some(&index) = self.calls.get(call)
                    && let EntryKind::Called { .. } = self.all[index].what
                    && let Some(asked) = entry_kind(logged) =>
            {
                self.all[index].what = asked;
                self.items.insert(ItemId(logged.record.position), index);
                return;
            }
            Event::ItemOpened(_) => _ = self.items.insert(ItemId(logged.record.position), next),
            Event::ToolFinished { call, ok: result } | Event::CarriedOut { call, ok: result } => {
                if let Some(index) = self.calls.remove(call)
                    && let EntryKind::Called { ok, .. } | EntryKind::Asked { ok, .. } =
                        &mut self.all[index].what
                {
                    *ok = Some(*result);
                }
            }
            Event::ItemClosed { item, closing: how } => {
                if let Some(index) = self.items.remove(item)
                    && let EntryKind::Asked { closing, .. } = &mut self.all[index].what
                {
                    *closing = Some(how.clone());
                }
            }
            _ => {}
        }
        self.all.extend(entry_kind(logged).map(|what| Entry { time: logged.record.time, what }));
    }
}

fn entry_kind(LoggedEvent { event, run, .. }: &LoggedEvent<'_>) -> Option<EntryKind> {
    Some(match event {
        Event::Created(spec) => EntryKind::UserMessage(spec.prompt.clone()),
        Event::MessageQueued(message) if message.kind.is_guidance() => {
            EntryKind::UserMessage(message.text.clone())
        }
        Event::PersonTyped { text } => EntryKind::UserMessage(text.clone()),
        Event::AgentSaid { text } => EntryKind::AgentMessage(text.clone()),
        Event::ToolCalled { tool, subject, subagent, ruling, .. } => EntryKind::Called {
            tool: tool.clone(),
            subject: subject.clone(),
            by_subagent: subagent.is_some(),
            ruling: ruling.clone(),
            ok: None,
        },
        Event::ItemOpened(item) => {
            EntryKind::Asked { item: Box::new(item.clone()), closing: None, ok: None }
        }
        Event::Committed { by, saved } => EntryKind::Committed { by: *by, saved: saved.clone() },
        Event::CheckFinished(_) | Event::BaselineTaken { observed: Some(_) } => {
            let goal = run.goal.as_ref()?;
            let last = goal.last.as_ref().or(goal.baseline.as_ref())?;
            EntryKind::Checked {
                command: goal.command.clone(),
                result: last.result(),
                passed: last.flaw.is_none(),
                baseline: goal.last.is_none(),
            }
        }
        Event::ConfirmFinished(_) => {
            let goal = run.goal.as_ref()?;
            let (command, result) = (goal.command.clone(), goal.refutation()?);
            EntryKind::Checked { command, result, passed: false, baseline: false }
        }
        Event::Proved(proof) => EntryKind::Proved(proof.level),
        Event::CheckChanged { command } => EntryKind::CheckChanged(command.clone()),
        Event::CheckDropped { cause } => {
            EntryKind::Problem(format!("The check did not run: {cause}"))
        }
        Event::EngineSwitched { to, cause, .. } => {
            EntryKind::Switched { to: *to, cause: cause.clone() }
        }
        Event::TakeoverStarted(_) => EntryKind::TakenOver,
        Event::TakeoverEnded { handed_back: true, summary, files } => {
            EntryKind::HandedBack { summary: summary.clone(), files: files.len() }
        }
        Event::Resumed { .. } | Event::Paused { .. } | Event::Ended(_) => {
            EntryKind::Entered { state: run.state(), reason: run.status.reason.clone() }
        }
        Event::ChangeClosed { refusal } => {
            EntryKind::Problem(format!("Not carried out: {}", refusal.as_ref()?))
        }
        Event::GateFailed { cause } => EntryKind::Problem(format!("The gate failed: {cause}")),
        Event::EngineRetrying { cause } => EntryKind::Problem(format!("Retrying after {cause}")),
        Event::EngineRestarting { cause, .. } => EntryKind::Problem(format!("Restarting: {cause}")),
        Event::AgentReplaced { why } => {
            EntryKind::Problem(format!("A fresh agent takes over from the Pack: {why}"))
        }
        Event::Updated(merged) => EntryKind::Updated(merged.clone()),
        Event::TaskUnreachable { cause } => {
            EntryKind::Problem(format!("The Task is unreachable for now: {cause}"))
        }
        Event::KeeperLost => EntryKind::Problem("The keeper died".into()),
        Event::SessionLost { by } => EntryKind::Problem(format!("Its Session was ended by {by}")),
        _ => return None,
    })
}

/// How an item left the inbox, with at most `limit` characters of the person's own words.
pub fn closing_words(closing: &Closing, limit: usize) -> String {
    let with = |verb: &str, words: &str| format!("{verb}: {}", text::gist(words, limit));
    match closing {
        Closing::Answered(Answer::Approve { for_run: false }) => "approved".into(),
        Closing::Answered(Answer::Approve { for_run: true }) => "approved for this run".into(),
        Closing::Answered(Answer::Deny { reason: None }) => "denied".into(),
        Closing::Answered(Answer::Deny { reason: Some(text) }) => with("denied", text),
        Closing::Answered(Answer::Steer { text }) => with("steered", text),
        Closing::Answered(Answer::Reply { text }) => with("answered", text),
        Closing::Answered(Answer::Replies { texts }) => with("answered", &texts.join("; ")),
        Closing::Answered(Answer::Ack) => "cleared".into(),
        Closing::InPane => "answered in the pane".into(),
        Closing::Withdrawn => "withdrawn".into(),
    }
}
