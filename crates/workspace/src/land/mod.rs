//! Bringing a commit's work onto the person's branch, or onto a new one.
//!
//! The merge is worked out without touching a file. Only here do hooks and signers run.

mod leftovers;
mod obstacles;
mod plan;
mod swap;
mod theirs;
mod trailer;

use std::collections::BTreeSet;
use std::fs;
use std::path::PathBuf;

use baton_core::ids::CommitId;
use baton_process::Limit;

use self::swap::Swap;
use crate::discover::git_dir;
use crate::git::DURABLE;
use crate::lock::removed;
use crate::merge::names;
use crate::stage::GITLINK;
use crate::state::branch_ref;
use crate::{Error, Result, Workspace};

const DELETED: &str = "000000";

/// A merge without conflicts that has yet to be committed.
#[derive(Clone, Debug)]
pub struct Landing {
    pub onto: CommitId,
    pub work: CommitId,
    /// A commit of the work whose content `onto` has, though not the commit itself.
    pub held: Option<CommitId>,
    tree: String,
    /// To the checkout and its index.
    changes: Vec<Change>,
    /// Those of the changes that only take back uncommitted work, and so are not in the commit.
    leftovers: BTreeSet<PathBuf>,
}

/// One path's entry in the merged tree. A deleted path has the mode [`DELETED`].
#[derive(Clone, Debug)]
struct Change {
    path: PathBuf,
    mode: String,
    object: String,
}

/// Why work was not landed. Nothing has changed.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Obstacle {
    Conflicts(Vec<String>),
    /// Uncommitted, untracked or ignored files that would be overwritten.
    InTheWay(Vec<String>),
    /// Staged changes that would become part of the commit.
    Staged(Vec<String>),
    /// A hook, the signer or git itself would not make the commit.
    Refused {
        said: String,
        /// Holds what was written to the landed files meanwhile, as by a formatter.
        edits: Option<CommitId>,
    },
}

#[derive(Clone, Copy, Debug)]
pub struct LandRequest<'a> {
    pub message: &'a str,
    pub squash: bool,
    /// Commits of the work that were made from this checkout. An uncommitted file that is still as
    /// one of them has it is not in the way: the work has taken it further.
    pub handed_over: &'a [CommitId],
}

impl Landing {
    pub fn files(&self) -> Vec<String> {
        names(&(&self.paths() - &self.leftovers))
    }

    /// Those that get another commit.
    pub fn submodules(&self) -> Vec<String> {
        names(self.links().map(|change| &change.path))
    }

    fn links(&self) -> impl Iterator<Item = &Change> {
        self.changes.iter().filter(|change| change.mode == GITLINK)
    }

    fn paths(&self) -> BTreeSet<PathBuf> {
        self.changes.iter().map(|change| change.path.clone()).collect()
    }
}

impl Workspace {
    /// Commits the landing in this working copy, whose HEAD it was planned on, as the person's
    /// own `git commit` would. Their other uncommitted files stay as they are.
    pub fn land(
        &self,
        landing: &Landing,
        request: &LandRequest,
    ) -> Result<Result<CommitId, Obstacle>> {
        if let Some(obstacle) = self.obstacle(landing, request.handed_over)? {
            return Ok(Err(obstacle));
        }
        let own = git_dir(&self.top)?;
        let mut swap = Swap::new(self, landing)?;
        let attempt = swap.apply().and_then(|()| {
            if !request.squash {
                // Unless told so, git drops a parent that the other one reaches.
                for (name, text) in [("MERGE_MODE", "no-ff"), ("MERGE_HEAD", &landing.work.0)] {
                    let file = own.join(name);
                    fs::write(&file, text).map_err(Error::io("write", &file))?;
                }
            }
            self.commit_as_person(landing, request)
        });
        // Finishing or undoing the landing must not be stopped halfway.
        let unlimited = self.with_limit(Limit::default());
        if let Some(head) = unlimited.head()?.filter(|head| *head != landing.onto) {
            swap.finish();
            // As with git's own merge, this hook has no say.
            let _ = self.hook("post-merge", &[if request.squash { "1" } else { "0" }.as_ref()]);
            return Ok(Ok(head));
        }
        let edits =
            matches!(attempt, Ok(Err(_))).then(|| unlimited.keep_edits(landing).ok()).flatten();
        swap.undo()?;
        for file in ["MERGE_HEAD", "MERGE_MODE"].map(|name| own.join(name)) {
            removed(fs::remove_file(&file), &file)?;
        }
        let said = attempt?.err().unwrap_or_default();
        Ok(Err(Obstacle::Refused { said, edits: edits.flatten() }))
    }

    /// Makes the new branch `name` with the landing as one commit, and touches no file.
    pub fn land_on_new_branch(
        &self,
        landing: &Landing,
        name: &str,
        message: &str,
    ) -> Result<Result<CommitId, Obstacle>> {
        let commit = match self.commit_tree_as_person(landing, message)? {
            Ok(commit) => commit,
            Err(said) => return Ok(Err(Obstacle::Refused { said, edits: None })),
        };
        let create = ["update-ref", "-m", "land", "--", &branch_ref(name), &commit.0, ""];
        self.git(&create).settings(DURABLE).run()?;
        Ok(Ok(commit))
    }

    pub fn is_branch_name(&self, name: &str) -> Result<bool> {
        let valid = self.git(&["check-ref-format", &branch_ref(name)]).answer()?.is_some();
        Ok(valid && !name.starts_with('-') && !matches!(name, "HEAD" | "@"))
    }

    /// Copies the submodule commits that the landing names from a run's worktree, which may be
    /// the only place that has them, and puts each under a ref.
    pub fn take_submodule_commits(&self, landing: &Landing, from: &Self) -> Result<()> {
        for Change { path, object, .. } in landing.links() {
            self.with_top(path).take_commit(&CommitId(object.clone()), &from.with_top(path))?;
        }
        Ok(())
    }

    /// Undoing a landing overwrites its files, and somebody may have saved one in the meantime.
    fn keep_edits(&self, landing: &Landing) -> Result<Option<CommitId>> {
        let tree = self.tree_with_files(&landing.tree, landing)?;
        let message = "Edits made during a landing that was refused";
        (tree != landing.tree).then(|| self.commit(&tree, &[&landing.work], message)).transpose()
    }
}
