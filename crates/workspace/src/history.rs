//! Questions about branches, and about where a commit comes from.

use std::path::Path;

use baton_core::ids::CommitId;

use crate::git::{self, Git};
use crate::state::branch_ref;
use crate::{Result, Workspace};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Head {
    pub commit: CommitId,
    /// The current branch, or `None` when HEAD is detached.
    pub branch: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct AuthoredCommit {
    pub id: CommitId,
    pub author: String,
    pub email: String,
    pub subject: String,
}

impl Workspace {
    /// Reads HEAD's commit and branch with one git process. Returns `None` before the first commit.
    pub fn head_and_branch(&self) -> Result<Option<Head>> {
        let question = ["rev-parse", "--revs-only", "HEAD", "--symbolic-full-name", "HEAD"];
        let answer = git::text(&self.git(&question).bytes()?);
        let mut lines = answer.lines();
        let commit = lines.next().map(|id| CommitId(id.into()));
        let branch = lines.next().and_then(|name| name.strip_prefix("refs/heads/"));
        Ok(commit.map(|commit| Head { commit, branch: branch.map(str::to_owned) }))
    }

    /// Whether a new branch can have this name, and mean only itself: no branch, tag or remote's
    /// branch has it, and no branch is a folder of it or inside it.
    pub fn is_branch_name_free(&self, name: &str) -> Result<bool> {
        let (own, top) = (branch_ref(name), name.split('/').next().unwrap_or(name));
        let others = [format!("refs/tags/{name}"), format!("refs/remotes/{name}")];
        let listed = self
            .offline(&["for-each-ref", "--format=%(refname)", &branch_ref(top)])
            .args(others.into_iter().chain([format!("refs/remotes/*/{name}")]))
            .bytes()?;
        let collides = |other: &str| {
            !other.starts_with("refs/heads/")
                || Path::new(other).starts_with(&own)
                || Path::new(&own).starts_with(other)
        };
        Ok(!git::text(&listed).lines().any(collides))
    }

    /// Lists the branches and their tips, newest first: all, or those that contain the commit
    /// `holding`.
    pub fn branches(&self, holding: Option<&CommitId>) -> Result<Vec<(String, CommitId)>> {
        self.list_branches(holding.map(|commit| format!("--contains={commit}")))
    }

    /// Lists the branches whose tips are in HEAD's history.
    pub fn merged_branches(&self) -> Result<Vec<(String, CommitId)>> {
        self.list_branches(Some("--merged=HEAD".into()))
    }

    fn list_branches(&self, filter: Option<String>) -> Result<Vec<(String, CommitId)>> {
        let format = "--format=%(refname:strip=2) %(objectname)";
        let listed = self
            .offline(&["for-each-ref", "--sort=-committerdate", format])
            .args(filter)
            .args(["refs/heads"])
            .bytes()?;
        let listed = git::text(&listed);
        let pairs = listed.lines().filter_map(|line| line.split_once(' '));
        Ok(pairs.map(|(name, tip)| (name.into(), CommitId(tip.into()))).collect())
    }

    /// Whether `commit` is in the history of none of `others`. Missing commits are ignored.
    pub fn is_unreachable_from<'c>(
        &self,
        commit: &CommitId,
        others: impl IntoIterator<Item = &'c CommitId>,
    ) -> Result<bool> {
        let changes_since =
            self.offline(&["rev-list", "-1", "--ignore-missing", &commit.0, "--not"]);
        Ok(!changes_since.args(others.into_iter().map(|other| &other.0)).bytes()?.is_empty())
    }

    /// Lists up to `limit` commits that lead to `tip` by first parents and that none of `others`
    /// has, the newest first. Missing commits among `others` are ignored.
    pub fn new_commits<'c>(
        &self,
        tip: &CommitId,
        others: impl IntoIterator<Item = &'c CommitId>,
        limit: usize,
    ) -> Result<Vec<AuthoredCommit>> {
        let listed = self
            .offline(&["rev-list", "--first-parent", "--ignore-missing", "--no-commit-header"])
            .args(["--format=%H%x00%an%x00%ae%x00%s", &format!("-{limit}"), &tip.0, "--not"])
            .args(others.into_iter().map(|other| &other.0))
            .bytes()?;
        let commit = |line: &str| {
            let [id, author, email, subject] =
                line.splitn(4, '\0').map(str::to_owned).collect::<Vec<_>>().try_into().ok()?;
            Some(AuthoredCommit { id: CommitId(id), author, email, subject })
        };
        Ok(git::text(&listed).lines().filter_map(commit).collect())
    }

    /// Whether this working copy's reflog has HEAD at `commit`.
    pub fn was_at(&self, commit: &CommitId) -> Result<bool> {
        let visited = self.offline(&["rev-list", "--walk-reflogs", "HEAD", "--"]).bytes()?;
        Ok(git::text(&visited).lines().any(|one| one == commit.0))
    }

    /// The URL of `origin`, or else of the first remote, after git's `insteadOf`.
    pub fn remote_url(&self) -> Result<Option<String>> {
        let Some(list) = self.in_common_dir(&["remote"]) else { return Ok(None) };
        let names = git::text(&list.bytes()?);
        let name = names.lines().find(|name| *name == "origin").or(names.lines().next());
        let get = name.and_then(|name| self.in_common_dir(&["remote", "get-url", "--", name]));
        get.map(Git::line).transpose()
    }

    /// The commit that the main checkout's history starts from. `None` in a shallow clone.
    pub fn first_commit(&self) -> Result<Option<CommitId>> {
        let is_shallow = self.common_dir().is_ok_and(|common| common.join("shallow").exists());
        let list =
            ["rev-list", "--max-parents=0", "--first-parent", "--ignore-missing", "HEAD", "--"];
        let found = self.in_common_dir(&list).filter(|_| !is_shallow).map(Git::line).transpose()?;
        Ok(found.filter(|id| !id.is_empty()).map(CommitId))
    }

    /// A git that gives the same answer from every worktree. `None` for a plain folder.
    fn in_common_dir(&self, args: &[&str]) -> Option<Git> {
        let common = self.project.git_dir.as_ref()?;
        Some(self.with_top(common).git(args).env("GIT_DIR", common))
    }

    /// A git that fetches nothing. A partial clone would otherwise ask its remote for each commit
    /// that it lacks.
    pub(crate) fn offline(&self, args: &[&str]) -> Git {
        // Most gits before 2.45 know only the second, under which the fetch fails at once.
        self.git(args).env("GIT_NO_LAZY_FETCH", "1").env("GIT_ALLOW_PROTOCOL", "none")
    }
}
