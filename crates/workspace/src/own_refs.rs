//! Telling which of the refs that Baton made can go without a commit being lost.

use std::collections::BTreeSet;

use baton_core::ids::CommitId;

use crate::land::{TRAILER, landed_work};
use crate::{Result, STASH_REF, Workspace, git, may_hold_work};

const BATON_REFS: &str = "refs/baton/";

/// A ref as it was when it was listed.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ListedRef {
    pub name: String,
    pub id: CommitId,
    is_commit: bool,
}

impl ListedRef {
    pub fn branch(&self) -> Option<&str> {
        self.name.strip_prefix("refs/heads/")
    }
}

#[derive(Debug, Default)]
pub struct OwnRefs {
    /// The runs' branches that have landed, and the refs under `refs/baton/` that others cover.
    pub needless: Vec<ListedRef>,
    pub with_work: Vec<ListedRef>,
}

impl Workspace {
    /// Sorts the runs' branches and the refs under `refs/baton/`. A branch has landed if one of the
    /// person's own refs has its tip, by a merge or a landing's squash, or if one of `merged` has.
    pub fn own_refs(&self, is_runs: &dyn Fn(&str) -> bool, merged: &[CommitId]) -> Result<OwnRefs> {
        let (batons, rest): (Vec<_>, Vec<_>) =
            self.list_refs()?.into_iter().partition(|it| it.name.starts_with(BATON_REFS));
        let (branches, others): (Vec<_>, Vec<_>) =
            rest.into_iter().partition(|it| it.branch().is_some_and(is_runs));
        // Pushing a branch does not land it, and neither does a stash that was made on it.
        let persons = others.iter().filter(|it| may_hold_work(&it.name) && it.name != STASH_REF);
        let mut holders: BTreeSet<_> = persons.map(|it| it.id.clone()).collect();
        holders.extend(self.squashed_into(&holders)?);
        holders.extend(merged.iter().cloned());

        let mut sorted = OwnRefs::default();
        self.sort_into(&mut sorted, branches, &holders)?;
        let remotes = others.iter().filter(|it| it.name.starts_with("refs/remotes/"));
        holders.extend(remotes.chain(&sorted.with_work).map(|it| it.id.clone()));
        self.sort_into(&mut sorted, batons, &holders)?;
        Ok(sorted)
    }

    /// Fails if the ref has moved since it was listed.
    pub fn delete_unmoved(&self, listed: &ListedRef) -> Result<()> {
        self.git(&["update-ref", "--no-deref", "-d", &listed.name, &listed.id.0]).run()
    }

    /// All but the symbolic ones.
    fn list_refs(&self) -> Result<Vec<ListedRef>> {
        let format = "--format=%(objecttype) %(objectname) %(refname) %(symref)";
        let listed = git::text(&self.offline(&["for-each-ref", format]).bytes()?);
        let parse = |line: &str| {
            let [kind, id, name, ""] = Vec::from_iter(line.split(' '))[..] else { return None };
            let (name, id) = (name.into(), CommitId(id.into()));
            Some(ListedRef { name, id, is_commit: kind == "commit" })
        };
        Ok(listed.lines().filter_map(parse).collect())
    }

    /// The commits that the landings in the history of `tips` name as their work.
    fn squashed_into(&self, tips: &BTreeSet<CommitId>) -> Result<Vec<CommitId>> {
        let options = ["--format=%B", "--fixed-strings", "--grep", TRAILER];
        let messages = self.walk(&options, tips.iter().map(|id| format!("{id}\n")).collect())?;
        Ok(messages.lines().filter_map(landed_work).collect())
    }

    fn sort_into(
        &self,
        sorted: &mut OwnRefs,
        refs: Vec<ListedRef>,
        holders: &BTreeSet<CommitId>,
    ) -> Result<()> {
        let tips = refs.iter().map(|it| format!("{}\n", it.id));
        let unheld =
            self.walk(&[], tips.chain(holders.iter().map(|id| format!("^{id}\n"))).collect())?;
        let unheld: BTreeSet<&str> = unheld.lines().collect();
        for listed in refs {
            let is_in_history = listed.is_commit && !unheld.contains(&*listed.id.0);
            match is_in_history || holders.contains(&listed.id) {
                true => sorted.needless.push(listed),
                false => sorted.with_work.push(listed),
            }
        }
        Ok(())
    }

    /// Work that was landed elsewhere need not be in this clone.
    fn walk(&self, options: &[&str], revisions: String) -> Result<String> {
        let walk = self.offline(&["rev-list", "--ignore-missing"]).args(options).args(["--stdin"]);
        Ok(git::text(&walk.input(revisions.into()).bytes()?))
    }
}
