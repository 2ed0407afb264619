//! The triggers under a workflow's `on` key.

use std::fmt;

use baton_core::forge_event::EventKind;

use super::github::{self, GITHUB, event_kind};
use super::{Condition, FileWatch, ForgeTrigger, GitTrigger, Problems, RunCompleted, Schedule};
use crate::Error;
use crate::yaml::{Node, same_key};

const KINDS: [&str; 7] =
    ["manual", "workflow_dispatch", "schedule", "file-watch", "git", "run-completed", GITHUB];
const COALESCE: [(&str, Coalesce); 2] = [("latest", Coalesce::Latest), ("all", Coalesce::All)];

#[derive(Clone, Debug)]
pub enum Trigger {
    Schedule(Schedule),
    FileWatch(FileWatch),
    Git(GitTrigger),
    RunCompleted(RunCompleted),
    Forge(Box<ForgeTrigger>),
}

impl Trigger {
    /// The `type` of its events.
    pub fn kind(&self) -> &'static str {
        match self {
            Self::Schedule(_) => "schedule",
            Self::FileWatch(_) => "file-watch",
            Self::Git(_) => "git",
            Self::RunCompleted(_) => "run-completed",
            Self::Forge(_) => GITHUB,
        }
    }

    /// Its name among [`super::Workflow::added_features`], if an earlier release ignored it.
    pub(super) fn added_feature(&self) -> Option<&'static str> {
        match self {
            Self::Git(git) => git.added_feature(),
            Self::Forge(_) => Some(GITHUB),
            _ => None,
        }
    }
}

impl fmt::Display for Trigger {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Schedule(schedule) => write!(f, "schedule {}", schedule.lines().join(" | ")),
            Self::FileWatch(watch) => watch.fmt(f),
            Self::Git(git) => git.fmt(f),
            Self::RunCompleted(ending) => ending.fmt(f),
            Self::Forge(filters) => filters.fmt(f),
        }
    }
}

/// Which of the firings that have piled up get a run.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Coalesce {
    Latest,
    All,
}

/// A trigger, with the keys that any kind can have.
#[derive(Clone, Debug)]
pub struct TriggerEntry {
    pub trigger: Trigger,
    pub condition: Option<Condition>,
    pub coalesce: Option<Coalesce>,
}

impl From<Trigger> for TriggerEntry {
    fn from(trigger: Trigger) -> Self {
        Self { trigger, condition: None, coalesce: None }
    }
}

/// Shows every setting that decides when the trigger fires. The daemon uses this text as a key.
impl fmt::Display for TriggerEntry {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.trigger.fmt(f)?;
        self.condition.iter().try_for_each(|condition| write!(f, " if {condition}"))
    }
}

/// A trigger that never fires, since it has a filter that can't be honoured.
#[derive(Clone, Debug)]
pub struct BlockedTrigger {
    pub kind: String,
    pub reason: String,
}

#[derive(Default)]
pub(super) struct Triggers {
    pub entries: Vec<TriggerEntry>,
    pub blocked: Vec<BlockedTrigger>,
}

impl Triggers {
    /// `on` is a word, a map or a list of either, and each kind has one entry or a list of them.
    pub fn read(on: Node<'_>, problems: &mut Problems) -> Result<Self, Error> {
        let mut triggers = Self::default();
        let kinds: Vec<_> =
            on.one_or_more()?.into_iter().map(Node::entries).collect::<Result<_, _>>()?;
        for (key, node) in kinds.into_iter().flatten() {
            if same_key(GITHUB, key) {
                triggers.add_forge_events(node, problems)?;
                continue;
            } else if let Some(event) = event_kind(key) {
                triggers.add_forge_event(event, node, problems)?;
                continue;
            }
            let Some(kind) = KINDS.into_iter().find(|kind| same_key(kind, key)) else {
                problems.add_unknown_trigger(node, key, &KINDS);
                continue;
            };
            for entry in node.one_or_more()? {
                triggers.add(kind, entry, problems, |own| match kind {
                    "schedule" => Ok(vec![Trigger::Schedule(Schedule::read(entry, own)?)]),
                    "file-watch" => Ok(vec![Trigger::FileWatch(FileWatch::read(entry, own)?)]),
                    "git" => {
                        Ok(GitTrigger::read(entry, own)?.into_iter().map(Trigger::Git).collect())
                    }
                    "run-completed" => {
                        Ok(vec![Trigger::RunCompleted(RunCompleted::read(entry, own)?)])
                    }
                    _ => Ok(Vec::new()),
                })?;
            }
        }
        triggers.join_schedules();
        Ok(triggers)
    }

    /// `on.github` has the forms that `on` has.
    fn add_forge_events(&mut self, github: Node<'_>, problems: &mut Problems) -> Result<(), Error> {
        for (key, sets) in self.or_blocked(github::events(github)) {
            match event_kind(key) {
                Some(event) => self.add_forge_event(event, sets, problems)?,
                None => github::add_unknown_event(sets, key, problems),
            }
        }
        Ok(())
    }

    fn add_forge_event(
        &mut self,
        event: EventKind,
        sets: Node<'_>,
        problems: &mut Problems,
    ) -> Result<(), Error> {
        self.or_blocked(sets.one_or_more()).into_iter().try_for_each(|set| {
            self.add(GITHUB, set, problems, |own| {
                Ok(vec![Trigger::Forge(ForgeTrigger::read(event, set, own).into())])
            })
        })
    }

    /// The first release ignored `on.github`, so nothing in it is an error of the file.
    fn or_blocked<T>(&mut self, read: Result<Vec<T>, Error>) -> Vec<T> {
        let mut own = Problems::default();
        let found = own.or_block(read).unwrap_or_default();
        let blocked = |reason| BlockedTrigger { kind: GITHUB.into(), reason };
        self.blocked.extend(own.blocks.into_iter().map(blocked));
        found
    }

    /// Adds what `read` makes of one entry, unless it reports a block. `read` has to accept the
    /// keys `if` and `coalesce`, which are read here.
    fn add(
        &mut self,
        kind: &str,
        entry: Node<'_>,
        problems: &mut Problems,
        read: impl FnOnce(&mut Problems) -> Result<Vec<Trigger>, Error>,
    ) -> Result<(), Error> {
        let mut own = Problems::default();
        let triggers = read(&mut own)?;
        let [condition, coalesce] =
            entry.fields_or(["if", "coalesce"], |_, _| ()).unwrap_or_default();
        let condition = own.limit(condition, Condition::read);
        let coalesce = own.limit(coalesce, |node| node.choice(&COALESCE));
        problems.warnings.extend(own.warnings);
        if own.blocks.is_empty() {
            let entry = |trigger| TriggerEntry { trigger, condition: condition.clone(), coalesce };
            self.entries.extend(triggers.into_iter().map(entry));
        } else {
            self.blocked.push(BlockedTrigger { kind: kind.into(), reason: own.blocks.join("; ") });
        }
        Ok(())
    }

    /// Makes one trigger of the cron lines that have the same settings, and puts the schedules first.
    fn join_schedules(&mut self) {
        let settings =
            |it: &TriggerEntry| (it.condition.as_ref().map(Condition::to_string), it.coalesce);
        let mut joined: Vec<TriggerEntry> = Vec::new();
        for entry in self.entries.extract_if(.., |it| matches!(it.trigger, Trigger::Schedule(_))) {
            let like = joined.iter_mut().find(|it| settings(it) == settings(&entry));
            match (like.map(|it| &mut it.trigger), &entry.trigger) {
                (Some(Trigger::Schedule(first)), Trigger::Schedule(more)) => first.extend(more),
                _ => joined.push(entry),
            }
        }
        self.entries.splice(..0, joined);
    }
}
