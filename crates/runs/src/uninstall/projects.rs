//! Going through the worktrees, and through every project that Baton knows of.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use baton_core::failure::Failure;
use baton_ledger::RunFilter;
use baton_workspace::Workspace;

use super::folders;
use super::item::{Action, Fate, Item, Kind};
use crate::landing::{CleanResult, Cleaned};
use crate::{RunReader, Runs};

impl Runs {
    /// With `purge`, what people wrote for Baton goes too.
    pub fn leave_projects(&self, action: Action, purge: bool) -> Result<Vec<Item>, Failure> {
        // Read first, since taking the hooks out deletes the receipts that name some of them.
        let (copies, unreachable) = self.working_copies()?;
        let runs = self.summaries(RunFilter::All)?;
        let cleaned = self.clean_worktrees(&runs, action == Action::List);
        let mut items: Vec<_> = cleaned.iter().map(worktree_item).collect();
        items.extend(folders::clear_worktrees(&self.home.worktrees, &cleaned, action));

        let mut projects = BTreeSet::new();
        for copy in copies.values() {
            items.extend(self.remove_hooks(copy, action));
            if projects.insert(&copy.project().root) {
                let refs = self.remove_refs(copy, &cleaned, action);
                items.extend(refs.unwrap_or_else(|it| vec![unreadable(copy.top().into(), &it)]));
                let written = baton_config::project_folder(copy.project());
                items.extend(folders::written_by_people(&written, action, purge));
            }
        }
        items.extend(unreachable);
        Ok(items)
    }
}

impl RunReader {
    /// Those that can be opened, by their folders, and an item for each that can't.
    fn working_copies(&self) -> Result<(BTreeMap<PathBuf, Workspace>, Vec<Item>), Failure> {
        let mut known: BTreeSet<_> = self.all_projects()?.into_iter().map(|it| it.root).collect();
        known.extend(baton_engine::setup::installed_in(&self.home.state));
        known.extend(baton_config::trusted_roots(&self.home));
        known.extend(self.ledger.task_projects()?.iter().filter_map(Workspace::folder_of));

        // The one here may have moved, so that nothing else names it. Any folder is a plain project,
        // the home too, whose settings are not a project's.
        let here = self.here().ok().filter(|here| here.project().is_git());
        let (mut copies, mut unreachable) = (Vec::from_iter(here), Vec::new());
        for folder in known {
            match Workspace::containing(&folder) {
                Ok(copy) => copies.push(copy),
                Err(error) => unreachable.push(unreadable(folder, &error.into())),
            }
        }
        let all = self.home.worktrees.canonicalize().unwrap_or(self.home.worktrees.clone());
        let checkouts: Vec<_> =
            copies.iter().flat_map(|it| Workspace::containing(&it.project().root)).collect();
        // A run's worktree has gone by the time that the hooks are taken out.
        copies.retain(|copy| !copy.top().starts_with(&all));
        Ok((
            copies.into_iter().chain(checkouts).map(|it| (it.top().into(), it)).collect(),
            unreachable,
        ))
    }
}

fn unreadable(folder: PathBuf, failure: &Failure) -> Item {
    let reason = match folder.exists() {
        true => format!("it can't be read, so its branches and refs stay: {failure}"),
        false => {
            "it has moved or gone; if it has moved, its branches and hooks are still in it".into()
        }
    };
    Item::new(Kind::Project, folder, Fate::Kept(reason))
}

fn worktree_item(cleaned: &Cleaned) -> Item {
    let fate = match &cleaned.result {
        CleanResult::Removed => Fate::Removed,
        CleanResult::Removable => Fate::Removable,
        CleanResult::Kept(reason) => Fate::Kept(reason.clone()),
    };
    Item::new(Kind::Worktree, &cleaned.workdir, fate).named(cleaned.run)
}
