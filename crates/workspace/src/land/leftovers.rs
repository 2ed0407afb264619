//! Uncommitted work that was handed over, and that the run has deleted, renamed or undone.
//!
//! Neither the branch nor the merge has it, so the merge alone would leave it in the checkout.

use std::collections::BTreeSet;

use baton_core::ids::CommitId;

use super::checkout_update::CheckoutUpdate;
use super::index_lock::IndexLock;
use super::types::Landing;
use crate::merge::names;
use crate::temp_index::GITLINK;
use crate::{Result, Workspace};

impl Workspace {
    /// Makes the landing revert the files that are still as they were handed over. Returns the
    /// others, which stay.
    pub fn plan_leftovers(
        &self,
        landing: &mut Landing,
        handed_over: &[CommitId],
    ) -> Result<Vec<String>> {
        let mut edited = BTreeSet::new();
        for CommitId(given) in handed_over {
            let uncommitted = self.paths_between(&format!("{given}^"), given)?;
            let undone =
                &(&uncommitted & &self.paths_between(given, &landing.work.0)?) - &landing.paths();
            let mut changes = self.changes_to(given, &landing.tree)?;
            changes.retain(|change| change.mode != GITLINK && undone.contains(&change.path));
            if changes.is_empty() {
                continue;
            }
            let candidates = Landing { changes, ..landing.clone() };
            let files = self.tree_with_files(given, &candidates.paths())?;
            let staged = &self.staged(given)? & &self.staged(&landing.onto.0)?;
            let changed_since = &self.paths_between(given, &files)? | &staged;
            let left = self.paths_between(&files, &landing.tree)?;
            for change in candidates.changes {
                if !changed_since.contains(&change.path) {
                    landing.leftovers.insert(change.path.clone());
                    landing.changes.push(change);
                } else if left.contains(&change.path) {
                    edited.insert(change.path);
                }
            }
        }
        Ok(names(edited.difference(&landing.leftovers)))
    }

    /// Reverts the leftover files of a landing that has nothing to commit.
    pub fn clear_leftovers(&self, landing: &Landing) -> Result<()> {
        if landing.leftovers.is_empty() {
            return Ok(());
        }
        let lock = IndexLock::take(self)?;
        let update = CheckoutUpdate::new(self, &landing.onto.0, &landing.tree, &landing.changes)?;
        let applied = update.apply().and_then(|()| {
            let next = lock.prepare(&landing.changes, &update.folder)?;
            lock.replace(&next)
        });
        match applied {
            Ok(()) => update.finish(),
            Err(_) => update.undo(&BTreeSet::new()).and(applied),
        }
    }
}
