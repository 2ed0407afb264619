//! Deleting the branches and refs of one repository that hold nothing of their own.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;

use baton_core::failure::Failure;
use baton_core::run::Run;
use baton_core::text::shell_word;
use baton_ledger::RunFilter;
use baton_workspace::{Direct, ListedRef, Workspace};

use super::item::{Action, Fate, Item, Kind};
use crate::RunReader;
use crate::landing::{CleanResult, Cleaned};

impl RunReader {
    pub(super) fn remove_refs(
        &self,
        copy: &Workspace,
        cleaned: &[Cleaned],
        action: Action,
    ) -> Result<Vec<Item>, Failure> {
        let project = copy.project();
        if !project.is_git() {
            return Ok(Vec::new());
        }
        let listed = self.summaries(RunFilter::Project(&project.key))?;
        let runs: Vec<Run> = listed.iter().flat_map(|run| self.read(run.id)).collect();
        let checked_out = branches_in_use(copy, &runs, cleaned, action)?;
        let branches = self.run_branches(project)?;
        // A forge's squash leaves no mark in git.
        let merged = runs.iter().filter(|run| run.pull_request.link.is_some());
        let merged: Vec<_> = merged.filter_map(|run| run.work.landed_work.clone()).collect();
        let mut refs = copy.own_refs(&|name| branches.contains(name), &merged)?;
        // The others with such a name are loopkeep's, or another home's.
        let is_ours = |it: &ListedRef| it.branch().is_none_or(|name| branches.is_recorded(name));
        refs.needless.retain(is_ours);
        refs.with_work.retain(is_ours);

        let item = |it: &ListedRef, fate| match it.branch() {
            Some(branch) => Item::new(Kind::Branch, &project.root, fate).named(branch),
            None => Item::new(Kind::Ref, &project.root, fate).named(&it.name),
        };
        let needless = refs.needless.iter().map(|it| match checked_out.get(&it.name) {
            Some(top) => item(it, Fate::Kept(format!("it is checked out in {}", top.display()))),
            None => item(it, action.apply(|| Ok(copy.delete_unmoved(it)?))),
        });
        let with_work = refs.with_work.iter().map(|it| item(it, Fate::Kept(advice(it))));
        Ok(needless.chain(with_work).collect())
    }
}

/// The branches that working copies are on once the runs' worktrees have gone. Has git forget those
/// whose folders somebody deleted.
fn branches_in_use(
    copy: &Workspace,
    runs: &[Run],
    cleaned: &[Cleaned],
    action: Action,
) -> Result<BTreeMap<String, PathBuf>, Failure> {
    let mut in_use = BTreeMap::new();
    for (branch, top) in copy.checked_out_branches()? {
        let is_deleted = !top.exists() && runs.iter().any(|run| run.spec.workdir == top);
        let goes = |it: &Cleaned| it.workdir == top && it.result == CleanResult::Removable;
        if is_deleted && action == Action::Remove {
            Workspace::at(copy.project().clone(), top, Arc::new(Direct)).discard_worktree()?;
        } else if !is_deleted && !cleaned.iter().any(goes) {
            in_use.insert(branch, top);
        }
    }
    Ok(in_use)
}

fn advice(kept: &ListedRef) -> String {
    match kept.branch().map(shell_word) {
        Some(branch) => format!("it has not landed; `git merge {branch}` takes its work"),
        None => format!(
            "no branch has its commits; `git branch NAME {}` makes one",
            shell_word(&kept.name)
        ),
    }
}
