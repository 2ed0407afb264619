//! Leaving notes in the inbox, and closing them when their cause is gone.

use super::Machine;
use crate::run::wire::Reply;
use crate::run::{Closing, End, Ending, Event, Item, ItemId, ItemKind, Mode, NoteCause, State};

impl Machine {
    pub(super) fn note(&mut self, text: String) {
        self.open_note(Item::note(text, None));
    }

    pub(super) fn note_about(&mut self, cause: NoteCause, text: String) {
        self.open_note(Item::note(text, Some(cause)));
    }

    /// Tells the person now, and in the inbox in case nobody is looking.
    pub(super) fn warn(&mut self, cause: Option<NoteCause>, text: String) {
        self.reply(Reply::Warned(text.clone()));
        self.open_note(Item::note(text, cause));
    }

    fn open_note(&mut self, note: Item) {
        if !self.run.inbox.items.values().any(|item| *item == note) {
            self.record(Event::ItemOpened(note));
        }
    }

    /// Gives the warnings of a checkpoint commit, in place of those of the one before.
    pub(super) fn warn_about_save(&mut self, warnings: Vec<String>) {
        let cause = Some(NoteCause::Unsaved);
        let is_repeated =
            |item: &Item| matches!(item, Item::Note { text, .. } if warnings.contains(text));
        self.withdraw(self.notes(|item| item.note_cause() == cause && !is_repeated(item)));
        warnings.into_iter().for_each(|warning| self.warn(cause, warning));
    }

    /// Nobody watches a headless run, so it never stops short without a note.
    pub(super) fn announce_failure(&mut self) {
        let (id, state) = (self.run.spec.id, self.run.state());
        let has_note = !self.notes(|item| item.note_cause() == Some(NoteCause::Stopped)).is_empty();
        let verb = match state {
            _ if has_note || self.run.spec.mode != Mode::Headless || self.run.awaits_recovery() => {
                return;
            }
            State::Failed => "has failed",
            State::Interrupted => "was interrupted",
            _ => return,
        };
        let reason = self.run.status.reason.as_deref().unwrap_or_default().trim_end_matches('.');
        let next = if reason.contains("`lk resume") {
            String::new()
        } else {
            format!(" `lk resume {id}` continues it.")
        };
        self.note_about(NoteCause::Stopped, format!("The run {verb}: {reason}.{next}"));
    }

    pub(super) fn notes_outdated_by(&self, event: &Event) -> Vec<ItemId> {
        let is_landing = matches!(event, Event::Landed { .. });
        self.notes(|item| is_landing || item.note_cause().is_some_and(|cause| ends(event, cause)))
    }

    fn notes(&self, is_wanted: impl Fn(&Item) -> bool) -> Vec<ItemId> {
        let items = self.run.inbox.items.iter();
        items
            .filter(|(_, item)| item.kind() == ItemKind::Note && is_wanted(item))
            .map(|(id, _)| *id)
            .collect()
    }

    pub(super) fn withdraw(&mut self, items: Vec<ItemId>) {
        for item in items {
            self.record(Event::ItemClosed { item, closing: Closing::Withdrawn });
        }
    }
}

fn ends(event: &Event, cause: NoteCause) -> bool {
    let is_given_up = matches!(event, Event::Ended(End { state: Ending::Aborted, .. }));
    match cause {
        NoteCause::Stopped => {
            is_given_up
                || matches!(
                    event,
                    Event::Resumed { .. } | Event::TakeoverStarted(_) | Event::Queued(_)
                )
        }
        NoteCause::Unsaved => false,
        NoteCause::Unpushed => matches!(event, Event::Pushed { failure: None, .. }),
        NoteCause::TaskUnreachable => matches!(event, Event::TaskSynced { .. }),
        NoteCause::CheckCannotStart => {
            is_given_up || matches!(event, Event::CheckChanged { .. } | Event::Proved(_))
        }
        NoteCause::GateFailed => matches!(event, Event::EngineStarted { .. } | Event::Ended(_)),
        NoteCause::SafeOutput => matches!(
            event,
            Event::SafeOutputFinished { .. }
                | Event::ItemOpened(Item::Note { cause: Some(NoteCause::SafeOutput), .. })
        ),
        NoteCause::PullRequest => {
            is_given_up
                || matches!(event, Event::PullRequestProblem { .. } | Event::PullRequestSeen(_))
        }
    }
}
