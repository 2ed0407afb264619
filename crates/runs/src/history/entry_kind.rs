//! What an entry says, and which events make one.

use baton_core::call::{Ruling, ToolName};
use baton_core::ids::{CommitId, EngineId};
use baton_core::run::{
    CallOutcome, Closing, Event, Holder, Item, Merged, MessageKind, ProofLevel, Round, Run, Saved,
    State,
};
use baton_ledger::LoggedEvent;

use super::checks::CheckResult;

/// What has become of a message for the agent.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Delivery {
    Unread,
    Read,
    Withdrawn,
    /// The run ended before it was read, and went on with something else.
    Dropped,
}

/// How a call ended. Old records have no `outcome`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct CallEnd {
    pub ok: bool,
    pub outcome: Option<CallOutcome>,
}

impl CallEnd {
    /// `None` for a call that succeeded.
    pub fn words(self) -> Option<&'static str> {
        match self.outcome {
            _ if self.ok => None,
            Some(CallOutcome::Succeeded) => None,
            Some(CallOutcome::Refused) => Some("refused"),
            Some(CallOutcome::Stopped) => Some("stopped"),
            Some(CallOutcome::Failed) => Some("failed"),
            None => Some("did not succeed"),
        }
    }
}

#[derive(Clone, Debug)]
pub enum EntryKind {
    /// The run's prompt, or one that was typed in its pane.
    UserMessage(String),
    /// A `!` or `/` command that was typed in its pane.
    UserCommand(String),
    /// A follow-up, guidance or a pull request's feedback, which was queued at `position`.
    Queued {
        kind: MessageKind,
        text: String,
        position: u64,
        delivery: Delivery,
    },
    AgentMessage(String),
    Called {
        tool: ToolName,
        subject: String,
        by_subagent: bool,
        ruling: Ruling,
        end: Option<CallEnd>,
    },
    /// An approval stands in place of its call, and has that call's result.
    Asked {
        item: Box<Item>,
        closing: Option<Closing>,
        end: Option<CallEnd>,
    },
    Committed {
        by: Holder,
        saved: Saved,
    },
    Checked(Box<CheckResult>),
    Proved(ProofLevel),
    /// The person has given the run this check.
    CheckChanged(String),
    Updated(Merged),
    /// `cause` is `None` on the person's order.
    Switched {
        to: EngineId,
        cause: Option<String>,
    },
    /// Its pull request has woken the agent.
    Round {
        number: u32,
        cause: String,
    },
    /// Something has become of its pull request, in a few words.
    PullRequest(String),
    Landed(CommitId),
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

/// The entries that an event adds, in order.
pub(super) fn entry_kinds(logged: &LoggedEvent<'_>) -> Vec<EntryKind> {
    let before = match logged.event {
        Event::Committed { by, earlier, .. } => earlier
            .iter()
            .map(|saved| EntryKind::Committed { by: *by, saved: saved.clone() })
            .collect(),
        Event::Updated(merged) => {
            merged.update.round.iter().map(|it| round(it, logged.run)).collect()
        }
        _ => Vec::new(),
    };
    before.into_iter().chain(entry_kind(logged)).collect()
}

fn round(round: &Round, run: &Run) -> EntryKind {
    EntryKind::Round { number: run.pull_request.rounds, cause: round.cause.clone() }
}

pub(super) fn entry_kind(logged: &LoggedEvent<'_>) -> Option<EntryKind> {
    let LoggedEvent { event, run, record } = logged;
    Some(match event {
        Event::Created(spec) => EntryKind::UserMessage(spec.prompt.clone()),
        Event::MessageQueued(message) if message.kind.is_guidance() => {
            let (kind, text) = (message.kind, message.text.clone());
            EntryKind::Queued { kind, text, position: record.position, delivery: Delivery::Unread }
        }
        Event::PersonTyped { text, is_command: true } => EntryKind::UserCommand(text.clone()),
        Event::PersonTyped { text, .. } => EntryKind::UserMessage(text.clone()),
        Event::AgentSaid { text } => EntryKind::AgentMessage(text.clone()),
        Event::ToolCalled { tool, subject, subagent, ruling, .. } => EntryKind::Called {
            tool: tool.clone(),
            subject: subject.clone(),
            by_subagent: subagent.is_some(),
            ruling: ruling.clone(),
            end: None,
        },
        Event::ItemOpened(item) => {
            EntryKind::Asked { item: Box::new(item.clone()), closing: None, end: None }
        }
        Event::Committed { by, saved, .. } => {
            EntryKind::Committed { by: *by, saved: saved.clone() }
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
        Event::RoundStarted(started) => round(started, run),
        Event::PullRequestSeen(link) => EntryKind::PullRequest(link.to_string()),
        Event::PullRequestPushed(push) => {
            let branch = &run.pull_request.target.as_ref()?.branch;
            EntryKind::PullRequest(format!("pushed {} to {branch}", push.commit.short()))
        }
        Event::PullRequestFollowed { .. } => EntryKind::PullRequest("is followed".into()),
        Event::PullRequestUnfollowed => EntryKind::PullRequest("is no longer followed".into()),
        Event::Landed { commit, .. } => EntryKind::Landed(commit.clone()),
        Event::KeeperLost => EntryKind::Problem("The keeper died".into()),
        Event::SessionLost { by } => EntryKind::Problem(format!("Its Session was ended by {by}")),
        _ => EntryKind::Checked(Box::new(CheckResult::of(logged)?)),
    })
}
