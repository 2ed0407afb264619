//! Baton's own folders, and those that people wrote for it.

use std::fs;
use std::path::{Path, PathBuf};

use baton_config::STATE_NAMES;
use baton_core::failure::Failure;
use baton_workspace::Workspace;

use super::item::{Action, Fate, Item, Kind, remove_path};
use crate::RunReader;
use crate::landing::Cleaned;

impl RunReader {
    /// Deletes the state, and with `purge` the personal config. Nothing may be read after this.
    pub fn leave_home(&self, action: Action, purge: bool) -> Vec<Item> {
        let config = written_by_people(&self.home.config, action, purge);
        let (own, others) = self.state_entries();
        let reason = "Baton did not put it there";
        let others = others.iter().map(|it| Item::new(Kind::Other, it, Fate::Kept(reason.into())));
        let fate = action.apply(|| self.remove_state(&own));
        let state = Item::new(Kind::State, &self.home.state, fate);
        config.into_iter().chain(others).chain([state]).collect()
    }

    /// Baton's own, and the rest but for the worktrees. The folder may be a link to one of the person's.
    fn state_entries(&self) -> (Vec<PathBuf>, Vec<PathBuf>) {
        // The XDG variables may name one folder for the state and the worktrees.
        let worktrees = self.home.worktrees.canonicalize().ok();
        let holds_worktrees = |entry: &PathBuf| {
            let both = worktrees.as_ref().zip(entry.canonicalize().ok());
            both.is_some_and(|(worktrees, entry)| worktrees.starts_with(entry))
        };
        let is_own = |entry: &PathBuf| STATE_NAMES.split(' ').any(|name| entry.ends_with(name));
        entries(&self.home.state).into_iter().filter(|it| !holds_worktrees(it)).partition(is_own)
    }

    fn remove_state(&self, own: &[PathBuf]) -> Result<(), Failure> {
        let home = &self.home;
        // First, since without its log it would show ended runs as live.
        remove_path(&home.ledger())?;
        own.iter().try_for_each(|entry| remove_path(entry))?;
        // Each stays if it is not empty.
        home.worktrees
            .ancestors()
            .take(2)
            .chain([&*home.state])
            .for_each(|it| _ = fs::remove_dir(it));
        Ok(())
    }
}

/// A folder of settings, which goes only with `purge`. `None` if there is none.
pub fn written_by_people(folder: &Path, action: Action, purge: bool) -> Option<Item> {
    folder.symlink_metadata().ok()?;
    let fate = match purge {
        true => action.apply(|| remove_path(folder)),
        false => Fate::Kept("people wrote them; delete them when nothing else needs them".into()),
    };
    Some(Item::new(Kind::Config, folder, fate))
}

/// Removes the links and the empty folders around the worktrees, and lists what no run accounts for.
pub(super) fn clear_worktrees(all: &Path, cleaned: &[Cleaned], action: Action) -> Vec<Item> {
    let mut unknown = Vec::new();
    if let Ok(all) = all.canonicalize() {
        clear(&all, cleaned, action, &mut unknown);
    }
    let reason = "no run on record has it; look through it and delete it yourself";
    unknown.iter().map(|path| Item::new(Kind::Worktree, path, Fate::Kept(reason.into()))).collect()
}

fn clear(folder: &Path, cleaned: &[Cleaned], action: Action, unknown: &mut Vec<PathBuf>) {
    let (links, rest): (Vec<_>, Vec<_>) =
        entries(folder).into_iter().partition(|it| it.is_symlink());
    for entry in rest {
        let is_it =
            |it: &Cleaned| it.workdir == entry || Workspace::removal_path(&it.workdir) == entry;
        if cleaned.iter().any(is_it) {
            continue;
        }
        match entry.is_dir() && !entry.join(".git").exists() {
            true => clear(&entry, cleaned, action, unknown),
            false => unknown.push(entry),
        }
    }
    // A worktree that stays needs the links above it.
    if action == Action::Remove && entries(folder).len() == links.len() {
        links.iter().for_each(|link| _ = fs::remove_file(link));
        _ = fs::remove_dir(folder);
    }
}

fn entries(folder: &Path) -> Vec<PathBuf> {
    let mut entries: Vec<_> =
        fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path()).collect();
    entries.sort();
    entries
}
