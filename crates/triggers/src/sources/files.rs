//! `file-watch`. The mark is the size and time of each matching file.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use baton_config::workflow::{FileWatch, Patterns};
use baton_core::failure::Failure;
use baton_core::run::State;
use baton_ledger::{RunLog, RunRow};
use baton_runs::TriggerEvent;
use jiff::Timestamp;

use super::context::PollContext;
use crate::due::Due;

const MAX_FILES: usize = 20_000;
const MAX_FOLDERS: usize = 5_000;
/// How many changed paths a trigger names.
const NAMED: usize = 100;

type Stamps = BTreeMap<String, (u64, i64, i64)>;

/// `last_event` is when the last event came, which is all that is known of when a file was deleted.
pub fn poll(
    context: &mut PollContext<'_>,
    watch: &FileWatch,
    last_event: Timestamp,
) -> Result<bool, Failure> {
    let stamps = scan(context, &watch.paths)?;
    let Some(before) = context.mark::<Stamps>()? else {
        return context.advance(&stamps, Vec::new());
    };
    let project = context.checkout.project();
    let root = &project.root;
    let when = |path: &String| {
        let file = fs::symlink_metadata(root.join(path)).ok()?;
        Timestamp::new(file.ctime(), file.ctime_nsec() as i32)
            .ok()
            .filter(|t| *t <= Timestamp::now())
    };
    let all: BTreeSet<_> = before.keys().chain(stamps.keys()).collect();
    let changed = all.into_iter().filter(|path| before.get(*path) != stamps.get(*path));
    let mut changed: Vec<_> = changed.map(|path| (path, when(path))).collect();
    if changed.is_empty() {
        return Ok(false);
    }
    // A folder that was new had no watch, so it may still be filling.
    let quiet_at =
        changed.iter().filter_map(|(_, time)| (*time)?.checked_add(watch.debounce).ok()).max();
    if quiet_at.is_some_and(|time| time > Timestamp::now()) {
        context.again = Due::at(quiet_at);
        return Ok(false);
    }
    let size = |stamps: &Stamps, path: &str| stamps.get(path).map(|(size, ..)| *size);
    changed.retain(|(path, _)| watch.counts(size(&before, path), size(&stamps, path)));
    if changed.is_empty() {
        return context.advance(&stamps, Vec::new());
    }

    // Only in a plain folder does a run work on the watched files.
    let earliest =
        changed.iter().map(|(_, time)| time.unwrap_or(last_event)).min().unwrap_or(last_event);
    let runs = match project.is_git() {
        true => Vec::new(),
        false => context.ledger.runs_since(&project.key, earliest)?,
    };
    let is_own = |row: &RunRow| row.summary.workflow.as_ref() == Some(&context.source.workflow);
    let (own, others): (Vec<_>, Vec<_>) = changed
        .into_iter()
        .map(|(path, time)| {
            (path, runs.iter().find(|row| was_at_work(row, time.unwrap_or(last_event))))
        })
        .partition(|(_, maker)| maker.is_some_and(is_own));
    let changed = if others.is_empty() { own } else { others };
    let maker = changed.iter().map(|(_, maker)| maker.map(|row| row.summary.id)).min().flatten();
    let maker = maker.map(|id| RunLog::read(context.ledger, id)).transpose()?;
    let trigger = TriggerEvent::FileWatch {
        root: root.to_string_lossy().into(),
        paths: changed.iter().take(NAMED).map(|(path, _)| (*path).clone()).collect(),
        count: changed.len(),
    };
    let fired = context.changed_by(maker.as_ref(), &trigger);
    context.advance(&stamps, vec![fired])
}

fn was_at_work(row: &RunRow, time: Timestamp) -> bool {
    let has_stopped = row.summary.state.has_ended() || row.summary.state == State::Paused;
    row.summary.queued_for.is_none() && row.created <= time && (!has_stopped || time <= row.updated)
}

/// Whether an event at `path` may have changed what a scan finds.
pub fn concerns(paths: &Patterns, root: &Path, path: &Path) -> bool {
    path.strip_prefix(root).is_ok_and(|relative| {
        is_watched(paths, relative) || is_searched(paths, relative, false) && path.is_dir()
    })
}

fn scan(context: &mut PollContext<'_>, paths: &Patterns) -> Result<Stamps, Failure> {
    let (project, home) = (context.checkout.project(), &context.host.home);
    let ignored = if project.is_git() { context.checkout.ignored()? } else { BTreeSet::new() };
    let (mut stamps, mut pending) = (Stamps::new(), vec![project.root.clone()]);
    while let Some(folder) = pending.pop() {
        context.watch(&folder)?;
        for entry in fs::read_dir(&folder).into_iter().flatten().flatten() {
            let path = entry.path();
            let relative = path.strip_prefix(&project.root).unwrap_or(&path);
            if entry.file_type().is_ok_and(|kind| kind.is_dir()) {
                let is_batons = path == home.state || path == home.worktrees;
                if !is_batons && is_searched(paths, relative, ignored.contains(relative)) {
                    pending.push(path);
                }
            } else if is_watched(paths, relative)
                && let Ok(file) = entry.metadata()
            {
                let stamp = (file.len(), file.mtime(), file.mtime_nsec());
                stamps.insert(relative.to_string_lossy().into_owned(), stamp);
            }
            if stamps.len() > MAX_FILES || context.folders.len() > MAX_FOLDERS {
                let size = format!("over {MAX_FILES} files or {MAX_FOLDERS} folders");
                return Err(
                    Failure::new(format!("`{paths}` covers {size}")).hint("narrow the paths")
                );
            }
        }
    }
    Ok(stamps)
}

/// A pattern that is a folder's name stands for all that is in it.
fn is_watched(paths: &Patterns, file: &Path) -> bool {
    let name = file.file_name().unwrap_or_default().to_string_lossy();
    let is_editors = name.starts_with(".#")
        || name.ends_with(['~', '#'])
        || name.starts_with('.') && [".swp", ".swo", ".swx"].iter().any(|end| name.ends_with(end));
    let matches = paths.matches(file) || paths.globs().any(|glob| file.starts_with(glob));
    matches && !is_editors && name != ".git"
}

/// A folder that git ignores is searched only where a pattern spells it out.
fn is_searched(paths: &Patterns, folder: &Path, is_ignored: bool) -> bool {
    let leads_there = |glob: &str| {
        let is_fixed = |step: &&str| !step.contains(['*', '?', '[', '{', '\\']);
        let fixed: PathBuf = glob.split('/').take_while(is_fixed).collect();
        let is_in_reach = glob.contains("**")
            || fixed == Path::new(glob)
            || folder.components().count() < glob.split('/').count();
        fixed.starts_with(folder) || !is_ignored && folder.starts_with(&fixed) && is_in_reach
    };
    !folder.ends_with(".git") && paths.globs().any(leads_there)
}
