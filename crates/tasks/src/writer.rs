//! Adding to a Task only what was decided on its latest state.

use baton_core::evidence::Secrets;
use baton_core::failure::{Context, Failure};
use baton_core::ids::StreamId;
use baton_core::project::ProjectKey;
use baton_core::record::Draft;
use baton_core::task::{EVENT_VERSION, Event, Summary, Task};
use baton_ledger::{Append, Appended, Listing, TaskStore};
use jiff::Timestamp;

use crate::loading::load;

/// One attempt at a write. Each event shows in `task` at once, so later rules can build on it.
pub struct Writer {
    pub task: Task,
    pub now: Timestamp,
    events: Vec<Event>,
}

impl Writer {
    /// Every event of a Task is written through here, and so is masked here.
    pub fn emit(&mut self, mut event: Event) {
        event.mask(&mut self.task.secrets);
        self.task.apply(self.now, event.clone());
        self.events.push(event);
    }
}

pub struct Target<'a> {
    pub project: &'a ProjectKey,
    pub stream: StreamId,
    /// The idempotency key: a write that repeats it adds nothing.
    pub key: &'a str,
    pub secrets: &'a Secrets,
}

/// Stores all that `decide` emits, or nothing. Where another writer got in first, it decides
/// again on the new state, so some writer makes progress in every round.
pub fn write<T>(
    store: &mut dyn TaskStore,
    target: Target<'_>,
    mut task: Task,
    mut decide: impl FnMut(&mut Writer) -> Result<T, Failure>,
) -> Result<T, Failure> {
    loop {
        let expected = task.head.position;
        task.secrets.extend(target.secrets);
        let mut writer = Writer { task, now: store.now()?, events: Vec::new() };
        let decided = decide(&mut writer)?;
        if writer.events.is_empty() {
            return Ok(decided);
        }
        let drafts = writer.events.iter().map(|event| {
            let body = serde_json::to_string(event).context("could not encode an event")?;
            Ok(Draft { version: EVENT_VERSION, body })
        });
        let drafts = &drafts.collect::<Result<Vec<_>, Failure>>()?;
        let append = Append { stream: target.stream, expected, key: Some(target.key), drafts };
        let listing = Listing { project: target.project, summary: &Summary::of(&writer.task) };
        match store.append_task(append, listing)? {
            Appended::Written { .. } | Appended::Repeated { .. } => return Ok(decided),
            Appended::Conflict => task = load(store, target.stream)?,
        }
    }
}
