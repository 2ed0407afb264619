//! How far each of a run's safe outputs has come: judged, held, allowed, finished.

use std::collections::BTreeMap;

use super::{Answer, Closing, Event, Item, ItemId, NoteCause, SafeOutput, SafeOutputKind, Spec};
use crate::call::{CallId, Level};

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum SafeOutputStage {
    Unjudged,
    /// It waits for the person, as the item that was opened directly after its ruling.
    Held(ItemId, SafeOutput),
    Allowed(SafeOutput),
}

#[derive(Clone, Debug, Default)]
pub struct SafeOutputs {
    /// The effects that are yet to happen. Each happens once in a run.
    pub pending: BTreeMap<SafeOutputKind, SafeOutputStage>,
    /// Why the next one can't be made, for as long as that lasts.
    pub problem: Option<String>,
    /// The labels that Baton has put on the run's issue, or is about to.
    pub labels_added: Vec<String>,
}

impl SafeOutputs {
    pub(super) fn new(spec: &Spec) -> Self {
        let Some(options) = spec.workflow.as_ref().map(|workflow| &workflow.safe_outputs) else {
            return Self::default();
        };
        let pull_request = options.pull_request.then_some(SafeOutputKind::CreatePullRequest);
        let kinds = options.on_issue().filter(|_| spec.issue.is_some()).chain(pull_request);
        let pending = kinds.map(|kind| (kind, SafeOutputStage::Unjudged)).collect();
        Self { pending, ..Self::default() }
    }

    /// The id under which an effect is held in the inbox.
    pub(super) fn call_id(kind: SafeOutputKind) -> CallId {
        CallId(format!("safe-output:{kind}"))
    }

    pub fn held(&self) -> impl Iterator<Item = (SafeOutputKind, ItemId)> {
        self.pending.iter().filter_map(|(kind, stage)| match stage {
            SafeOutputStage::Held(item, _) => Some((*kind, *item)),
            _ => None,
        })
    }

    pub fn is_held(&self, kind: SafeOutputKind) -> bool {
        self.held().any(|(held, _)| held == kind)
    }

    pub(super) fn held_as(&self, item: ItemId) -> Option<SafeOutputKind> {
        self.held().find(|(_, held)| *held == item).map(|(kind, _)| kind)
    }

    /// The pending effects on the run's issue.
    pub fn on_issue(&self) -> impl Iterator<Item = SafeOutputKind> {
        self.pending.keys().copied().filter(|kind| *kind != SafeOutputKind::CreatePullRequest)
    }

    /// The held items that ask about something which `event` changes or settles.
    pub(super) fn items_outdated_by(&self, event: &Event) -> Vec<ItemId> {
        let is_outdated = |kind| is_reset_by(event) || finished_by(event) == Some(kind);
        self.held().filter(|(kind, _)| is_outdated(*kind)).map(|(_, item)| item).collect()
    }

    pub(super) fn apply(&mut self, event: &Event, position: u64) {
        match event {
            Event::SafeOutputJudged { output, ruling, .. } if ruling.level < Level::AskFirst => {
                self.move_to(output.kind(), SafeOutputStage::Allowed(output.clone()));
            }
            Event::SafeOutputJudged { output, .. } => {
                let held = SafeOutputStage::Held(ItemId(position + 1), output.clone());
                self.move_to(output.kind(), held);
            }
            Event::ItemClosed { item, closing } => self.close(*item, closing),
            Event::ItemOpened(Item::Note { text, cause: Some(NoteCause::SafeOutput) }) => {
                self.problem = Some(text.clone());
            }
            Event::LabelsPlanned { labels } => self.labels_added.extend(labels.iter().cloned()),
            Event::SafeOutputFinished { .. } => self.problem = None,
            _ if is_reset_by(event) => {
                self.pending.values_mut().for_each(|stage| *stage = SafeOutputStage::Unjudged);
            }
            _ => {}
        }
        if let Some(kind) = finished_by(event) {
            self.pending.remove(&kind);
        }
    }

    fn move_to(&mut self, kind: SafeOutputKind, next: SafeOutputStage) {
        self.pending.entry(kind).and_modify(|stage| *stage = next);
    }

    fn close(&mut self, item: ItemId, closing: &Closing) {
        let Some(kind) = self.held_as(item) else { return };
        let next = match (&self.pending[&kind], closing) {
            (SafeOutputStage::Held(_, output), Closing::Answered(Answer::Approve { .. })) => {
                SafeOutputStage::Allowed(output.clone())
            }
            _ => SafeOutputStage::Unjudged,
        };
        self.move_to(kind, next);
    }
}

/// The run's work or its result may change, so an earlier ruling no longer covers it.
fn is_reset_by(event: &Event) -> bool {
    matches!(event, Event::Resumed { .. } | Event::TakeoverStarted(_))
}

fn finished_by(event: &Event) -> Option<SafeOutputKind> {
    match event {
        Event::SafeOutputFinished { effect, .. } => Some(*effect),
        // It is open, or the person has taken the matter into their own hands.
        Event::PullRequestSeen(_)
        | Event::PullRequestFollowed { .. }
        | Event::PullRequestUnfollowed => Some(SafeOutputKind::CreatePullRequest),
        _ => None,
    }
}
