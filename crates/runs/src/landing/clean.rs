//! Removing the worktrees of runs that have ended, where nothing is lost by it.

use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use baton_core::failure::Failure;
use baton_core::ids::RunId;
use baton_core::run::{State, Summary};
use baton_keeper::{control, parent_links, withdraw_tool_trust};
use baton_ledger::RunFilter;
use baton_workspace::{RemovalBlocker, Workspace};
use serde::Serialize;

use super::kept_refs;
use super::paths::list_paths;
use crate::waits::KEEPER_EXIT_TIMEOUT;
use crate::{Runs, worktrees};

/// How long a git in a worktree may take to end before it counts as work there.
const GIT_TIMEOUT: Duration = Duration::from_secs(3);
const GIT_POLL: Duration = Duration::from_millis(20);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CleanScope {
    Run(RunId),
    Project,
    Everything,
}

/// One worktree, as `lk clean --json` lists it.
#[derive(Clone, Debug, Serialize)]
pub struct Cleaned {
    pub run: RunId,
    pub state: State,
    pub workdir: PathBuf,
    pub bytes: u64,
    #[serde(flatten)]
    pub result: CleanResult,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[serde(tag = "fate", content = "reason", rename_all = "snake_case")]
pub enum CleanResult {
    Removed,
    /// It would be removed, were this not a dry run.
    Removable,
    Kept(String),
}

impl Runs {
    /// Removes worktrees and reports on each, the oldest first. Branches and records stay.
    pub fn clean(&mut self, scope: CleanScope, dry_run: bool) -> Result<Vec<Cleaned>, Failure> {
        let runs = match scope {
            CleanScope::Run(id) => self.summaries(RunFilter::Id(id))?,
            CleanScope::Everything => self.summaries(RunFilter::All)?,
            CleanScope::Project => {
                self.summaries(RunFilter::Project(&self.here()?.project().key))?
            }
        };
        let all = self.clean_worktrees(&runs, dry_run);
        if !dry_run {
            kept_refs::release(&runs);
        }
        Ok(all)
    }

    pub(crate) fn clean_worktrees(&self, runs: &[Summary], dry_run: bool) -> Vec<Cleaned> {
        let mut all = Vec::new();
        for run in runs.iter().rev() {
            let half_removed = Workspace::removal_path(&run.workdir).exists();
            if run.branch.is_none() || !run.workdir.exists() && !half_removed {
                continue;
            }
            let bytes = baton_workspace::disk_bytes(&run.workdir);
            // One worktree that can't be read must not keep the others from being cleaned.
            let result = self.clean_one(run.id, dry_run);
            let result = result.unwrap_or_else(|failure| CleanResult::Kept(failure.to_string()));
            all.push(Cleaned {
                run: run.id,
                state: run.state,
                workdir: run.workdir.clone(),
                bytes,
                result,
            });
        }
        all
    }

    fn clean_one(&self, id: RunId, dry_run: bool) -> Result<CleanResult, Failure> {
        let run = self.read(id)?;
        let worktree = worktrees::workdir(&run.spec).with_hashes(self.home.hashes());
        self.wait_for_keeper_exit(&run, KEEPER_EXIT_TIMEOUT);
        let alone = control::block_keeper(&self.home.run(id))?;
        let mut reason = self.in_use(id, alone.is_none())?;
        if reason.is_none() && worktree.top().exists() {
            reason = match worktree.removal_blocker()? {
                Some(blocker) => Some(explain(blocker)),
                None => explain_ignored(&self.ignored_work(id, &worktree)?),
            };
        }
        Ok(match reason {
            Some(reason) => CleanResult::Kept(reason),
            None if dry_run => CleanResult::Removable,
            None => {
                // A keeper that was killed at its very end has left it.
                worktree.object_backup(&run.spec.unique_name())?.remove()?;
                worktree.remove_worktree()?;
                parent_links::remove_unused(&self.home, &run.spec);
                withdraw_tool_trust(&self.home.run(id));
                CleanResult::Removed
            }
        })
    }

    /// Reads the run anew, since it may have gone on before its keeper was kept out.
    fn in_use(&self, id: RunId, kept: bool) -> Result<Option<String>, Failure> {
        let run = self.read(id)?;
        Ok(if !run.state().has_ended() {
            Some("it has not ended".into())
        } else if run.conversation.engine.is_some() {
            Some("its conversation is still open; close that pane".into())
        } else if kept {
            Some("its keeper is still running".into())
        } else {
            occupant(&run.spec.workdir)
                .map(|(name, pid)| format!("{name} (pid {pid}) is working in it"))
        })
    }
}

/// A process that works in the folder. A run's open page keeps starting short gits there.
fn occupant(folder: &Path) -> Option<(String, i32)> {
    let began = Instant::now();
    loop {
        match baton_platform::processes_in(folder).next() {
            Some((name, _)) if name == "git" && began.elapsed() < GIT_TIMEOUT => {
                std::thread::sleep(GIT_POLL)
            }
            occupant => return occupant,
        }
    }
}

fn explain_ignored(files: &[String]) -> Option<String> {
    (!files.is_empty()).then(|| {
        format!("git ignores {}, so no commit holds that; save or delete it", list_paths(files))
    })
}

fn explain(removal_blocker: RemovalBlocker) -> String {
    match removal_blocker {
        RemovalBlocker::Unfinished(unfinished) => {
            format!("it has {unfinished}; {}", unfinished.advice())
        }
        RemovalBlocker::Uncommitted(files) => {
            format!("commit or undo its changes to {}", list_paths(&files))
        }
        RemovalBlocker::LeftOut(files) => {
            format!("no commit holds {}; save or delete that", list_paths(&files))
        }
        RemovalBlocker::Included(files) => {
            format!("its copy of {} was edited; save or delete that", list_paths(&files))
        }
        RemovalBlocker::Commit(commit) => {
            format!(
                "no ref holds a commit that was made there; `git branch NAME {}` would",
                commit.short()
            )
        }
        RemovalBlocker::Submodule(path) => {
            format!("only it has some commits of the submodule {path}; land or push them")
        }
        RemovalBlocker::Worktree(path) => {
            format!("another worktree is inside it: {}", path.display())
        }
        RemovalBlocker::Locked => "it is locked; `git worktree unlock` lifts that".into(),
        RemovalBlocker::Unknown => {
            "its repository no longer knows it; look through it and delete it yourself".into()
        }
    }
}
