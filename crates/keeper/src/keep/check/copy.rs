//! A fresh copy of a commit, beside the run's worktree, in which no agent has ever written.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use baton_core::failure::{Context, Failure};
use baton_core::ids::CommitId;
use baton_core::launch::Exit;
use baton_core::run::{FailedRun, Run};
use baton_process::Limit;
use baton_workspace::Workspace;

use super::command::CheckJob;
use super::dependencies::{dependency_folders, link_tree};
use super::edited_dependency::edited_file;
use crate::keep::settings::{Settings, Shell};
use crate::parent_links;

/// Stands between the worktree's name and the random part of a copy's.
const INFIX: &str = "-check-";

pub struct Copy {
    pub workspace: Workspace,
    /// The worktree's dependency folders that it was given.
    pub lent: Vec<String>,
    /// A file in those that is not as its package manager left it.
    edited_dependency: Option<PathBuf>,
}

impl Copy {
    /// Checks the commit out, with its submodules, kept-out credentials and the files of `.worktreeinclude`.
    pub fn create(job: &CheckJob<'_>, commit: &CommitId) -> Result<Self, Failure> {
        // Its path is its own: tools such as Compose name what they create after the folder.
        let mut path = job.run.spec.workdir.clone().into_os_string();
        path.push(format!("{INFIX}{:.8}", uuid::Uuid::new_v4().to_string()));
        let path = PathBuf::from(path);
        let checkout = job.settings.workspace_at(&job.run.spec.project.root, &path, job.limit)?;
        let workspace = checkout.add_detached_worktree(&path, commit)?;
        // The run's own commits of a submodule are only in its worktree.
        workspace.init_submodules(&job.workdir)?;
        if let Some(worktree) = &job.run.spec.worktree {
            workspace.keep_out(&worktree.kept_out, &worktree.checkout)?;
        }
        workspace.set_up(&checkout)?;
        Ok(Self { workspace, lent: Vec::new(), edited_dependency: None })
    }

    /// Runs `setup`, or else lends the copy the worktree's dependencies. Gives a failure of `setup`.
    pub fn prepare(&mut self, job: &CheckJob<'_>) -> Result<Option<FailedRun>, Failure> {
        // From here on it needs its `teardown`.
        self.workspace.mark_set_up()?;
        let top = self.workspace.top();
        if let Some(line) = &job.settings.config.setup {
            let outcome = job.settings.run_shell(line, Shell::in_folder(top), job.limit)?;
            job.limit.check()?;
            let result = format!("`setup` ended with {}", outcome.exit);
            return Ok(
                (outcome.exit != Exit::Code(0)).then_some(FailedRun { result, tail: outcome.tail })
            );
        }
        // The person's checkout lends nothing: a write through a hard link would change its files.
        if job.workdir.top() != job.run.spec.workdir {
            return Ok(None);
        }
        for folder in dependency_folders(&job.workdir)? {
            let (from, to) = (job.workdir.top().join(&folder), top.join(&folder));
            if to.symlink_metadata().is_err() && to.parent().is_some_and(Path::is_dir) {
                let mut files = Vec::new();
                link_tree(&from, &to, &mut files, job.limit)
                    .context(format_args!("could not lend {}", from.display()))?;
                if let Some(file) = edited_file(&from, &files) {
                    self.edited_dependency =
                        file.strip_prefix(job.workdir.top()).ok().map(Into::into);
                }
                self.lent.push(folder.to_string_lossy().into_owned());
            }
        }
        Ok(None)
    }

    /// Why a pass in this copy proves nothing, if it does not.
    pub fn doubt(&self) -> Option<String> {
        Some(format!(
            "the pass may rest on {}, which was edited after its install and is in no commit; \
             with a `setup`, the copy installs its own",
            self.edited_dependency.as_ref()?.display()
        ))
    }

    /// Replaces the tracked files with those of `tree`. Build output stays, and is shared.
    pub fn switch_to(&self, tree: &str) -> Result<(), Failure> {
        // Some caches, such as Python's, tell a changed file only by the second of its change.
        let now = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default();
        std::thread::sleep(Duration::from_millis(1_020 - u64::from(now.subsec_millis())));
        Ok(self.workspace.check_out_tree(tree)?)
    }
}

/// Runs `teardown` in each of the run's copies, and deletes them, also where that fails.
pub fn remove_all(settings: &Arc<Settings>, run: &Run, limit: &Limit) -> Result<(), Failure> {
    let workdir = &run.spec.workdir;
    let prefix = format!("{}{INFIX}", workdir.file_name().unwrap_or_default().display());
    let siblings = workdir.parent().into_iter().flat_map(Path::read_dir).flatten().flatten();
    let mut result = Ok(());
    for copy in siblings.filter(|it| it.file_name().to_string_lossy().starts_with(&prefix)) {
        // One whose removal was interrupted has an extension.
        let path = copy.path().with_extension("");
        let workspace = settings.workspace_at(&path, &path, limit)?;
        if let Some(line) = settings.config.teardown.as_ref().filter(|_| workspace.is_set_up()) {
            result = result.and(settings.run_teardown(line, &path, limit));
        }
        workspace.discard_worktree()?;
    }
    if !workdir.exists() {
        parent_links::remove_unused(&settings.context.home, &run.spec);
    }
    result
}
