//! Committing with the person's own identity, hooks and signer.

use std::ffi::OsStr;
use std::fs;

use baton_core::ids::CommitId;
use tempfile::NamedTempFile;

use super::types::{LandRequest, Landing};
use crate::git::{self, DURABLE, Git};
use crate::{Error, Result, Workspace};

/// How many lines of a refusal are kept, the last ones.
const LINES_KEPT: usize = 60;

/// The inner error is what git and its hooks printed when they refused.
type Outcome<T = ()> = Result<Result<T, String>>;

impl Workspace {
    /// Commits the index with all hooks. `pre-commit` runs for a merge too, since it has seen none
    /// of the checkpoint commits.
    pub(super) fn commit_as_user(&self, landing: &Landing, request: &LandRequest) -> Outcome {
        if !request.squash
            && let refused @ Err(_) = self.hook("pre-merge-commit", &[])?
        {
            return Ok(refused);
        }
        let file = message_file(&self.with_trailer(request.message, landing)?)?;
        let commit = ["commit", "--quiet", "--cleanup=whitespace", "--file"].map(OsStr::new);
        self.run_as_user(&[&commit[..], &[file.path().as_ref()]].concat())
    }

    /// Commits the landing's tree. Of the hooks only `commit-msg` runs: the others would look at
    /// the checkout's files.
    pub(super) fn commit_tree_as_user(
        &self,
        landing: &Landing,
        message: &str,
    ) -> Outcome<CommitId> {
        let file = message_file(&self.with_trailer(message, landing)?)?;
        if let Err(output) = self.hook("commit-msg", &[file.path().as_ref()])? {
            return Ok(Err(output));
        }
        // Unlike `git commit`, this command does not read the setting.
        let signs = self.git(&["config", "--type=bool", "commit.gpgSign"]).line_if_found()?;
        let commit = self
            .git(&["commit-tree", &landing.tree, "-p", &landing.onto.0])
            .args(signs.filter(|signs| signs == "true").map(|_| "--gpg-sign"))
            .args([OsStr::new("-F"), file.path().as_ref()])
            .settings(DURABLE);
        match commit.line() {
            Err(Error::Git { message, .. }) => Ok(Err(message)),
            commit => Ok(Ok(CommitId(commit?))),
        }
    }

    pub(super) fn hook(&self, name: &str, args: &[&OsStr]) -> Outcome {
        let run = ["hook", "run", "--ignore-missing", name, "--"].map(OsStr::new);
        self.run_as_user(&[&run, args].concat())
    }

    fn run_as_user(&self, args: &[&OsStr]) -> Outcome {
        let git = Git::as_user(self.runner.command("git"), self.limit(), &self.top);
        let (succeeded, output) = git.args(args).combined_output()?;
        if succeeded {
            return Ok(Ok(()));
        }
        let output = git::text(&output);
        let lines: Vec<_> = output.trim().lines().collect();
        Ok(Err(lines[lines.len().saturating_sub(LINES_KEPT)..].join("\n")))
    }
}

fn message_file(text: &[u8]) -> Result<NamedTempFile> {
    NamedTempFile::with_prefix("baton-message-")
        .and_then(|file| fs::write(&file, text).map(|()| file))
        .map_err(Error::io("write a file in", &std::env::temp_dir()))
}
