//! Watching the repository's files for when refs change, and for what the run was doing then.
//!
//! One watcher reports both the refs' files and the traces of the run's git commands, so the order
//! of its events tells which commands were running at a change. Nothing here starts git or waits.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use baton_core::ids::CommitId;
use baton_platform::watch::{FileChange, FileEvent, FileWatcher, LIMIT_HINT, WatchId};
use baton_workspace::{RefName, STASH_REF, may_hold_work};

use super::activity::Activity;
use super::trace::GitCommand;
use crate::keep::log::log;

const PACKED_REFS: &str = "packed-refs";
const CONFIG: &str = "config";

/// What is known about the changes since the refs were last compared.
#[derive(Clone, Debug, Default)]
pub struct Clues {
    pub changed: bool,
    pub config_changed: bool,
    /// Some changes were not watched.
    pub incomplete: bool,
    /// Something of the run that left no trace may have made them.
    pub run_was_busy: bool,
    /// The traces of the run's git commands that ran at a change.
    pub traces: BTreeSet<PathBuf>,
    /// The refs and folders of refs that were written without their lock, and so not by git.
    unlocked_writes: BTreeSet<String>,
    /// What refs were set to while no git of the run ran. The run may have undone it since.
    pub sightings: BTreeMap<RefName, CommitId>,
}

impl Clues {
    pub fn add(&mut self, later: &Self) {
        self.changed |= later.changed;
        self.config_changed |= later.config_changed;
        self.incomplete |= later.incomplete;
        self.run_was_busy |= later.run_was_busy;
        self.traces.extend(later.traces.iter().cloned());
        self.unlocked_writes.extend(later.unlocked_writes.iter().cloned());
    }

    pub fn was_written_without_git(&self, name: &RefName) -> bool {
        let covers =
            |path: &Path| path.to_str().is_some_and(|it| self.unlocked_writes.contains(it));
        self.unlocked_writes.contains(PACKED_REFS) || Path::new(name.full()).ancestors().any(covers)
    }
}

pub struct Observer {
    git_dir: PathBuf,
    trace_folder: PathBuf,
    watcher: Option<Arc<FileWatcher>>,
    folders: BTreeMap<WatchId, PathBuf>,
    /// A folder could not be watched, so any moment may have brought a change.
    is_blind: bool,
    activity: Activity,
    running: BTreeSet<PathBuf>,
    /// The files whose lock git holds, and those that it is renaming its lock to.
    locked: BTreeSet<String>,
    renaming: BTreeSet<String>,
    clues: Clues,
    /// The traces that a comparison is reading, while there is one.
    in_use: Option<BTreeSet<PathBuf>>,
}

impl Observer {
    pub fn new(git_dir: PathBuf, trace_folder: PathBuf) -> Self {
        Self {
            git_dir,
            trace_folder,
            watcher: None,
            folders: BTreeMap::new(),
            is_blind: false,
            activity: Activity::Stopped,
            running: BTreeSet::new(),
            locked: BTreeSet::new(),
            renaming: BTreeSet::new(),
            clues: Clues { incomplete: true, ..Clues::default() },
            in_use: None,
        }
    }

    /// Watches whichever folders it does not yet. Returns the watcher if that is new.
    pub fn start(&mut self) -> Option<Arc<FileWatcher>> {
        let is_new = self.watcher.is_none();
        self.watcher = self.watcher.take().or_else(|| FileWatcher::new().map(Arc::new).ok());
        for folder in [self.trace_folder.clone(), self.git_dir.clone()] {
            self.watch(&folder);
        }
        for name in ["refs", "reftable", "logs"] {
            self.watch_below(name);
        }
        self.watcher.clone().filter(|_| is_new)
    }

    pub fn activity(&self) -> Activity {
        self.activity
    }

    pub fn set_activity(&mut self, activity: Activity) {
        if activity != self.activity {
            self.read_events();
            self.clues.changed |= self.is_blind && self.activity == Activity::Working;
            self.activity = activity;
        }
    }

    /// Whether a change has been seen since the last comparison began.
    pub fn has_news(&mut self) -> bool {
        self.read_events();
        self.activity != Activity::Stopped && self.clues.changed
    }

    /// Whether the refs may be other than the last finished comparison found them.
    pub fn is_behind(&mut self) -> bool {
        self.has_news()
            || self.activity != Activity::Stopped && (self.is_blind || self.in_use.is_some())
    }

    /// Begins a comparison.
    pub fn take_clues(&mut self) -> Clues {
        self.read_events();
        let mut clues = std::mem::take(&mut self.clues);
        if clues.incomplete || self.is_blind {
            (clues.incomplete, clues.run_was_busy) = (true, true);
            clues.config_changed |= self.is_blind;
            let traces = fs::read_dir(&self.trace_folder).into_iter().flatten().flatten();
            clues.traces.extend(traces.map(|entry| entry.path()));
        }
        self.in_use = Some(clues.traces.clone());
        clues
    }

    /// The clues that have come during a comparison. They also stay for the next.
    pub fn later_clues(&mut self) -> &Clues {
        self.read_events();
        &self.clues
    }

    /// Ends a comparison whose result is on disk.
    pub fn discard_used_traces(&mut self) {
        for trace in self.in_use.take().unwrap_or_default() {
            // A daemon that git has started keeps the trace open.
            if GitCommand::read(&trace).is_none_or(|command| command.has_exited) {
                self.trace_ended(&trace);
            }
        }
    }

    /// Ends a comparison that failed. It is tried again at the next change.
    pub fn put_back(&mut self, clues: &Clues) {
        let changed = self.clues.changed;
        self.clues.add(clues);
        (self.clues.changed, self.in_use) = (changed, None);
    }

    fn watch(&mut self, folder: &Path) {
        match self.watcher.as_ref().map(|watcher| watcher.files_in(folder)) {
            Some(Ok(id)) => drop(self.folders.insert(id, folder.to_owned())),
            Some(Err(_)) if !folder.is_dir() => {}
            _ if self.is_blind => {}
            Some(Err(error)) if error.kind() == ErrorKind::Unsupported => self.is_blind = true,
            _ => {
                log(format_args!("could not watch {}; {LIMIT_HINT}", folder.display()));
                self.is_blind = true;
            }
        }
    }

    /// Watches a folder of the git directory with those below it, as far as they tell of refs.
    fn watch_below(&mut self, name: &str) {
        if !["refs", "reftable", "logs", "logs/refs"].contains(&name) && !may_hold_work(name) {
            return;
        }
        let folder = self.git_dir.join(name);
        self.watch(&folder);
        for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
            if entry.file_type().is_ok_and(|kind| kind.is_dir()) {
                self.watch_below(&format!("{name}/{}", entry.file_name().to_string_lossy()));
            }
        }
    }

    fn read_events(&mut self) {
        let Some(watcher) = self.watcher.clone() else { return };
        watcher.read(|event| match event {
            Some(event) => self.take_event(&event),
            None => {
                (self.clues.changed, self.clues.incomplete) = (true, true);
                self.running.clear();
                self.locked.clear();
            }
        });
    }

    fn take_event(&mut self, event: &FileEvent<'_>) {
        let Some(folder) = self.folders.get(&event.folder) else { return };
        let path = folder.join(event.name);
        if *folder == self.trace_folder {
            return match event.change {
                FileChange::Created => drop(self.running.insert(path)),
                _ => self.trace_ended(&path),
            };
        }
        let name = path.strip_prefix(&self.git_dir).unwrap_or(&path).to_string_lossy();
        if event.is_folder && matches!(event.change, FileChange::Created | FileChange::MovedIn) {
            self.watch_below(&name);
        }
        let (file, is_lock) = name.strip_suffix(".lock").map_or((&*name, false), |it| (it, true));
        if file == CONFIG && self.activity != Activity::Stopped {
            (self.clues.changed, self.clues.config_changed) = (true, true);
            // Between calls it may be the end of a command that the person has typed.
            if self.activity == Activity::Working {
                self.clues.traces.extend(self.running.iter().cloned());
            }
        }
        let is_ref = may_hold_work(file);
        let is_stash_log = file.strip_prefix("logs/") == Some(STASH_REF);
        if !(is_ref || is_stash_log || [PACKED_REFS, "reftable/tables.list"].contains(&file)) {
            return;
        }
        let guarded = if is_stash_log && !is_lock { STASH_REF } else { file };
        let has_lock = match event.change {
            _ if !is_lock => self.renaming.remove(file),
            FileChange::Created => self.locked.insert(file.into()),
            FileChange::MovedOut => {
                self.renaming.insert(file.into());
                self.locked.remove(file)
            }
            FileChange::Deleted => self.locked.remove(file),
            FileChange::Written | FileChange::MovedIn => true,
        };
        if self.activity == Activity::Stopped {
            return;
        }
        self.clues.changed = true;
        if self.activity == Activity::PersonTyping {
            self.clues.run_was_busy |= !self.running.is_empty();
            return;
        }
        self.clues.run_was_busy |= self.activity == Activity::Working;
        self.clues.traces.extend(self.running.iter().cloned());
        // Git makes and deletes folders without a lock, and never moves one.
        let is_write = !is_lock && (!event.is_folder || event.change == FileChange::MovedOut);
        if is_write && !has_lock && !self.locked.contains(guarded) {
            self.clues.unlocked_writes.insert(guarded.into());
        } else if is_write && is_ref && has_lock && self.running.is_empty() {
            self.sight(file, &path);
        }
    }

    fn sight(&mut self, name: &str, file: &Path) {
        let id = CommitId(fs::read_to_string(file).unwrap_or_default().trim_end().into());
        let is_id = !id.0.is_empty() && id.0.bytes().all(|byte| byte.is_ascii_hexdigit());
        if let Some(name) = RefName::of(name, &id).filter(|_| is_id) {
            self.clues.sightings.insert(name, id);
        }
    }

    /// A trace that bears on a change stays until that is recorded, for a keeper after this one.
    fn trace_ended(&mut self, trace: &PathBuf) {
        self.running.remove(trace);
        let is_in_use = self.in_use.as_ref().is_some_and(|traces| traces.contains(trace));
        if !is_in_use && !self.clues.incomplete && !self.clues.traces.contains(trace) {
            let _ = fs::remove_file(trace);
        }
    }
}
