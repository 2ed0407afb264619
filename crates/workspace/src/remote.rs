//! Pushing commits to another repository and fetching them, without prompting.

use baton_core::ids::CommitId;

use crate::git::{self, Git};
use crate::{Result, Workspace};

impl Workspace {
    /// Sets the full ref `to_ref` of `remote`, a remote's name or a URL. That has to be a step
    /// forward, unless `to_ref` starts with `+`. Git LFS objects go first.
    pub fn push_commit(&self, remote: &str, commit: &CommitId, to_ref: &str) -> Result<()> {
        self.push_lfs_objects(Git::networked, remote, commit)?;
        let refspec = match to_ref.strip_prefix('+') {
            Some(to_ref) => format!("+{commit}:{to_ref}"),
            None => format!("{commit}:{to_ref}"),
        };
        self.networked(&["push", "--quiet", "--no-verify", "--no-signed", "--no-follow-tags"])
            .args(["--recurse-submodules=no", "--", remote, &refspec])
            .run()
    }

    /// `connect` prepares a git for the network.
    pub(crate) fn push_lfs_objects(
        &self,
        connect: fn(Git) -> Git,
        remote: &str,
        commit: &CommitId,
    ) -> Result<()> {
        self.common_dir()?;
        if self.using_lfs(&[&commit.0])?.is_empty() {
            return Ok(());
        }
        connect(self.git(&["lfs", "push", "--", remote, &commit.0])).run()
    }

    /// Fetches `SOURCE:DESTINATION` and no other ref, with the Git LFS objects of what the
    /// destination then names.
    pub fn fetch_refs(&self, remote: &str, refspec: &str) -> Result<()> {
        self.fetch_with(Git::networked, remote, refspec)
    }

    pub(crate) fn fetch_with(
        &self,
        connect: fn(Git) -> Git,
        remote: &str,
        refspec: &str,
    ) -> Result<()> {
        self.common_dir()?;
        connect(self.git(&["fetch", "--quiet", "--no-tags", "--no-prune", "--update-shallow"]))
            .args(["--no-recurse-submodules", "--no-write-fetch-head", "--no-auto-maintenance"])
            .args(["--refmap=", "--", remote, refspec])
            .durable()
            .run()?;
        let Some((_, destination)) = refspec.split_once(':') else { return Ok(()) };
        // Unlike a refspec's, this command's star stops at a slash; a folder matches all below it.
        let pattern = destination.strip_suffix("/*").unwrap_or(destination);
        let tips = self.git(&["for-each-ref", "--format=%(objectname)", "--", pattern]).bytes()?;
        let tips = self.using_lfs(&git::text(&tips).lines().collect::<Vec<_>>())?;
        if tips.is_empty() {
            return Ok(());
        }
        connect(self.git(&["lfs", "fetch", "--", remote])).args(tips).run()
    }

    /// Returns the commits whose attributes use Git LFS, or none if LFS is not set up.
    fn using_lfs(&self, commits: &[&str]) -> Result<Vec<String>> {
        let mut using = Vec::new();
        if self.git(&["config", "filter.lfs.clean"]).line_if_found()?.is_none() {
            return Ok(using);
        }
        for &commit in commits {
            let search = self.git(&["grep", "--quiet", "--fixed-strings", "filter=lfs", commit]);
            if search.globs().args(["--", "*.gitattributes"]).line_if_found()?.is_some() {
                using.push(commit.to_owned());
            }
        }
        Ok(using)
    }

    pub(crate) fn networked(&self, args: &[&str]) -> Git {
        self.git(args).networked()
    }
}
