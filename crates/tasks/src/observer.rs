//! The content of the working copy before and after a command, taken by the process that runs it.

use std::path::{Path, PathBuf};

use baton_core::content::{ChangeKind, ContentId};
use baton_core::evidence::Outcome;
use baton_core::failure::{Context, Failure};
use baton_core::task::{Invocation, Observation};
use baton_workspace::Workspace;
use tempfile::TempDir;

/// How many edited, and how many created, files one piece of Evidence names.
const PATHS: usize = 500;

/// A placeholder for edited files whose names are unknown or over the limit.
const UNNAMED: &str = "…";

pub struct ContentObserver {
    workspace: Workspace,
    invocation: Invocation,
    before: ContentId,
    /// A temporary folder for file lists, since a process in a run cannot reach Baton's state.
    _manifests: TempDir,
}

impl ContentObserver {
    /// Takes the snapshot before the command. `scope` is relative to `cwd`, as the person typed it.
    pub fn start(
        workspace: Workspace,
        cwd: &Path,
        command: Vec<String>,
        scope: &[PathBuf],
    ) -> Result<Self, Failure> {
        let manifests = baton_workspace::temp_folder("baton-files-")
            .context("could not create a temporary folder")?;
        let workspace = workspace.with_manifests(manifests.path().to_owned());
        let scope = Self::scope(&workspace, cwd, scope)?;
        let before = workspace.snapshot(&scope)?;
        let invocation = Invocation { command, folder: from_top(&workspace, cwd)?, scope };
        Ok(Self { workspace, invocation, before, _manifests: manifests })
    }

    /// The paths that the person typed in `cwd`, relative to the top. None means all.
    pub fn scope(
        workspace: &Workspace,
        cwd: &Path,
        typed: &[PathBuf],
    ) -> Result<Vec<String>, Failure> {
        let within = |path: &PathBuf| from_top(workspace, &cwd.join(path));
        let mut scope = typed.iter().map(within).collect::<Result<Vec<_>, _>>()?;
        scope.sort();
        scope.dedup();
        if scope.iter().any(String::is_empty) {
            scope.clear();
        }
        Ok(scope)
    }

    /// Takes the snapshot after the command. `report` is a file that the command was asked to
    /// write, so rewriting it is no edit.
    pub fn finish(self, outcome: Outcome, report: Option<&Path>) -> Result<Observation, Failure> {
        let after = self.workspace.snapshot(&self.invocation.scope)?;
        let content_after = Some(after).filter(|after| *after != self.before);
        let report = report.and_then(|report| from_top(&self.workspace, report).ok());
        let (mut edited, mut created) = (Vec::new(), Vec::new());
        if let Some(after) = &content_after {
            let changes = self.workspace.changes(&self.before, after)?.unwrap_or_default();
            if changes.is_empty() {
                edited.push(UNNAMED.into());
            }
            for change in changes.into_iter().filter(|change| Some(&change.path) != report.as_ref())
            {
                let list =
                    if change.kind == ChangeKind::Added { &mut created } else { &mut edited };
                list.push(change.path);
            }
        }
        created.truncate(PATHS);
        if edited.len() > PATHS {
            edited.splice(PATHS.., [UNNAMED.into()]);
        }
        Ok(Observation {
            invocation: self.invocation,
            content: self.before,
            content_after,
            edited,
            created,
            outcome,
        })
    }
}

fn from_top(workspace: &Workspace, path: &Path) -> Result<String, Failure> {
    let top = workspace.top();
    let hint = format!("Evidence is bound to files that exist under {}", top.display());
    let real = path.canonicalize().context(format_args!("could not find {}", path.display()));
    let real = real.map_err(|failure| failure.hint(&hint))?;
    match real.strip_prefix(top) {
        Ok(relative) => Ok(relative.to_string_lossy().into_owned()),
        Err(_) => {
            Err(Failure::new(format!("{} is outside the Task's working copy", real.display()))
                .hint(hint))
        }
    }
}
