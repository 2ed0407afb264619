//! What a run has changed, and what landing it would bring.

use std::collections::BTreeSet;
use std::io::{self, BufRead};
use std::path::PathBuf;

use baton_config::Config;
use baton_core::failure::Failure;
use baton_core::ids::CommitId;
use baton_core::run::{CommitKind, Run, Worktree};
use baton_workspace::{DiffForm, Workspace};

use crate::bases::Bases;
use crate::history::HolderPeriod;
use crate::{RunReader, worktrees};

/// The two ends of a run's diff.
pub struct RunDiff {
    workspace: Workspace,
    pub from: CommitId,
    /// The run's files as they are now, or its last commit if the worktree is gone.
    pub(crate) to: String,
}

/// Where a run would land, and what.
#[derive(Clone, Debug)]
pub struct LandingPlace {
    pub checkout: PathBuf,
    /// `None` where HEAD is detached.
    pub branch: Option<String>,
    pub head: Option<CommitId>,
    /// The run's last commit.
    pub work: CommitId,
}

impl RunDiff {
    /// Hands the diff to `read` as git writes it.
    pub fn read<T>(
        &self,
        form: DiffForm,
        read: impl FnOnce(&mut dyn BufRead) -> io::Result<T>,
    ) -> Result<T, Failure> {
        Ok(self.workspace.read_diff(&self.from, &self.to, form, read)?)
    }

    pub fn bytes(&self, form: DiffForm) -> Result<Vec<u8>, Failure> {
        let mut bytes = Vec::new();
        self.read(form, |diff| diff.read_to_end(&mut bytes))?;
        Ok(bytes)
    }
}

impl RunReader {
    /// All that landing the run would bring: its own work, and what it started from that the
    /// person's branch lacks.
    pub fn diff(&self, run: &Run) -> Result<RunDiff, Failure> {
        let diff = self.diff_since(run, None)?;
        if run.queued.is_some() {
            return Ok(diff);
        }
        Ok(RunDiff { from: self.unlanded_since(run, &diff.from)?, ..diff })
    }

    /// What changed while one holder had the work. The last stretch reaches as far as [`Self::diff`].
    pub fn diff_of(&self, run: &Run, stretch: &HolderPeriod) -> Result<RunDiff, Failure> {
        match (stretch.from.clone(), stretch.to.clone()) {
            (Some(from), Some(CommitId(to))) => {
                Ok(RunDiff { workspace: worktrees::checkout(&run.spec), from, to })
            }
            (from, _) => self.diff_since(run, from.as_ref()),
        }
    }

    /// What has changed since the person last sent comments on the run's files.
    pub fn diff_since_review(&self, run: &Run) -> Result<RunDiff, Failure> {
        let none = || Failure::new(format!("no comments have been sent to {}", run.spec.id));
        let (tree, _) = run.work.reviewed.clone().ok_or_else(none)?;
        self.diff_since(run, Some(&CommitId(tree)))
    }

    /// Which of the run's changed files decide its check, at the newer end of `diff`.
    pub fn deciding_files(&self, run: &Run, diff: &RunDiff) -> Result<BTreeSet<String>, Failure> {
        let config = Config::load(&self.home, &run.spec.project)?;
        baton_keeper::deciding_files(run, &config, &diff.to, &diff.workspace)
    }

    pub fn landing_place(&self, run: &Run) -> Result<LandingPlace, Failure> {
        let here = self.landing_checkout(run)?;
        Ok(LandingPlace {
            checkout: here.top().to_owned(),
            branch: here.branch()?,
            head: here.head()?,
            work: worktrees::last_commit(run, worktree_of(run)?, &here)?,
        })
    }

    /// From a commit, by default the one that the run started from or was last updated with.
    pub fn diff_since(&self, run: &Run, from: Option<&CommitId>) -> Result<RunDiff, Failure> {
        let worktree = worktree_of(run)?;
        let from = from.or(run.work.base.as_ref()).unwrap_or(&worktree.base).clone();
        if let Some(workspace) = worktrees::worktree(&run.spec) {
            let workspace = workspace.with_hashes(self.home.hashes());
            return Ok(RunDiff { to: workspace.working_tree()?, workspace, from });
        }
        let workspace = worktrees::checkout(&run.spec);
        let to = match run.queued {
            Some(_) => from.clone(),
            None => worktrees::last_commit(run, worktree, &workspace)?,
        };
        Ok(RunDiff { to: to.0, workspace, from })
    }

    /// The last commit, at or before the run's `base`, whose content the person's branch has.
    fn unlanded_since(&self, run: &Run, base: &CommitId) -> Result<CommitId, Failure> {
        let here = self.landing_checkout(run)?;
        let Some(head) = here.head()? else { return Ok(base.clone()) };
        let Some(parted) = here.merge_base(&head, base)? else { return Ok(base.clone()) };
        let is_hand_over = here.commit_kind(base)? == Some(CommitKind::HandOver);
        if parted == *base && !is_hand_over {
            return Ok(parted);
        }
        // A run that can't be read only makes the diff show more.
        let runs = self.runs_behind(run.spec.task, &here).unwrap_or_default();
        let plan = |work: &CommitId| -> Result<_, Failure> {
            let bases = Bases::find(&runs, work, &head, &here)?;
            Ok(here.plan_landing(&head, work, &bases.all)?.ok())
        };
        // What was handed over stays in the diff once it has landed, as the rest does.
        if let Some(last) = run.work.last_commit.as_ref().filter(|_| is_hand_over)
            && here.has_commit(last)?
            && plan(last)?.is_some_and(|landing| landing.files().is_empty())
            && let Some(parent) = here.resolve(&format!("{base}^"))?
        {
            return Ok(parent);
        }
        Ok(match plan(base)? {
            Some(landing) if landing.files().is_empty() => base.clone(),
            landing => landing.and_then(|landing| landing.held).unwrap_or(parted),
        })
    }

    /// Where `lk land` would work: here if this is a checkout of the run's project, or else in the
    /// one that the run was started in.
    fn landing_checkout(&self, run: &Run) -> Result<Workspace, Failure> {
        let branches = self.run_branches(&run.spec.project)?;
        let is_checkout = |place: &Workspace| {
            place.project().key == run.spec.project.key
                && place.top() != run.spec.workdir
                && !place.branch().ok().flatten().is_some_and(|it| branches.contains(&it))
        };
        let folders = [&self.cwd, &worktree_of(run)?.checkout].into_iter();
        let found = folders.flat_map(|folder| Workspace::containing(folder)).find(is_checkout);
        Ok(found.unwrap_or_else(|| worktrees::checkout(&run.spec)))
    }
}

fn worktree_of(run: &Run) -> Result<&Worktree, Failure> {
    let id = run.spec.id;
    run.spec.worktree.as_ref().ok_or_else(|| {
        Failure::new(format!("{id} works in a plain folder, so it has no diff and nothing to land"))
            .hint(format!("`lk logs {id}` lists what the agent did"))
    })
}
