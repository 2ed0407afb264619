//! The clone's remotes, and fetching and pushing one branch with the person's own credentials.

use baton_core::ids::CommitId;
use baton_core::record::Digest;

use crate::git::{self, Git};
use crate::state::branch_ref;
use crate::{Result, Workspace};

const TRACKING_REFS: &str = "refs/remotes/";

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Remote {
    pub name: String,
    /// After git's `insteadOf`. So is `push_url`.
    pub url: String,
    pub push_url: String,
    /// As the config has it.
    pub written_url: String,
}

/// A branch of another repository.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct RemoteBranch {
    /// A remote's name, or a URL.
    pub remote: String,
    pub branch: String,
}

impl RemoteBranch {
    /// What a fetch of it updates: its usual remote-tracking ref, where it has one.
    fn local_ref(&self) -> String {
        match self.remote.contains(':') {
            true => format!("refs/baton/fetched/{:.12}/{}", Digest::of(&self.remote), self.branch),
            false => format!("{TRACKING_REFS}{}/{}", self.remote, self.branch),
        }
    }
}

impl Workspace {
    pub fn remotes(&self) -> Result<Vec<Remote>> {
        let remote = |name: String| {
            let url = |options: &[&str]| {
                self.git(&["remote", "get-url"]).args(options).args(["--", &name]).line()
            };
            let (url, push_url) = (url(&[])?, url(&["--push"])?);
            let written_url = self.setting(&format!("remote.{name}.url"))?.unwrap_or_default();
            Ok(Remote { name, url, push_url, written_url })
        };
        self.remote_names()?.into_iter().map(remote).collect()
    }

    fn remote_names(&self) -> Result<Vec<String>> {
        Ok(git::text(&self.git(&["remote"]).bytes()?).lines().map(str::to_owned).collect())
    }

    fn setting(&self, key: &str) -> Result<Option<String>> {
        self.git(&["config", "--get", key]).line_if_found()
    }

    /// The remote that the person has told git to push to, from this branch or from any.
    pub fn chosen_push_remote(&self, branch: Option<&str>) -> Result<Option<String>> {
        let own = branch.map(|branch| self.setting(&format!("branch.{branch}.pushRemote")));
        own.transpose()?
            .flatten()
            .map_or_else(|| self.setting("remote.pushDefault"), |it| Ok(Some(it)))
    }

    /// The remote's branch that a revision such as `origin/main` names, even before its first fetch.
    pub fn remote_branch(&self, revision: &str) -> Result<Option<RemoteBranch>> {
        let question =
            ["rev-parse", "--verify", "--quiet", "--symbolic-full-name", "--end-of-options"];
        let full = self.git(&question).args([revision]).bytes_if_ok()?.map(|name| git::text(&name));
        let name = match &full {
            Some(full) => full.trim_end().strip_prefix(TRACKING_REFS),
            None => Some(revision.strip_prefix(TRACKING_REFS).unwrap_or(revision)),
        };
        let Some(name) = name else { return Ok(None) };
        let split = |remote: String| {
            let branch = name.strip_prefix(&remote)?.strip_prefix('/')?.to_owned();
            Some(RemoteBranch { remote, branch })
        };
        let found =
            self.remote_names()?.into_iter().filter_map(split).max_by_key(|it| it.remote.len());
        match found {
            Some(found) if self.is_branch_name(&found.branch)? => Ok(Some(found)),
            _ => Ok(None),
        }
    }

    /// The remote's branch that a local one tracks.
    pub fn upstream(&self, branch: &str) -> Result<Option<RemoteBranch>> {
        let remote = self.setting(&format!("branch.{branch}.remote"))?.filter(|it| it != ".");
        let merge = self.setting(&format!("branch.{branch}.merge"))?;
        let branch = merge.and_then(|name| Some(name.strip_prefix("refs/heads/")?.to_owned()));
        Ok(remote.zip(branch).map(|(remote, branch)| RemoteBranch { remote, branch }))
    }

    /// Where the branch was when it was last fetched.
    pub fn last_fetched(&self, of: &RemoteBranch) -> Result<Option<CommitId>> {
        self.resolve(&of.local_ref())
    }

    /// Asks the remote where its branch is. `None` if it has no such branch.
    pub fn remote_tip(&self, of: &RemoteBranch) -> Result<Option<CommitId>> {
        let name = branch_ref(&of.branch);
        let listed = with_login(self.git(&["ls-remote", "--", &of.remote, &name])).bytes()?;
        let tip = |line: &str| Some(CommitId(line.strip_suffix(&name)?.strip_suffix('\t')?.into()));
        Ok(git::text(&listed).lines().find_map(tip))
    }

    /// Fetches the branch and returns its tip. `None` if the remote has no such branch.
    pub fn fetch_branch(&self, of: &RemoteBranch) -> Result<Option<CommitId>> {
        let Some(tip) = self.remote_tip(of)? else { return Ok(None) };
        if self.last_fetched(of)? != Some(tip) {
            let refspec = format!("+{}:{}", branch_ref(&of.branch), of.local_ref());
            self.fetch_with(with_login, &of.remote, &refspec)?;
        }
        self.last_fetched(of)
    }

    /// Fetches a commit by its id, unless the repository has it. One ref holds the last such commit.
    pub fn fetch_remote_commit(&self, remote: &str, commit: &CommitId) -> Result<()> {
        if self.resolve(&commit.0)?.is_some() {
            return Ok(());
        }
        self.fetch_with(with_login, remote, &format!("+{commit}:refs/baton/fetched/commit"))
    }

    /// Pushes as the person would, so their `pre-push` hook runs. It never forces.
    pub fn push_branch(&self, commit: &CommitId, to: &RemoteBranch) -> Result<()> {
        self.push_lfs_objects(with_login, &to.remote, commit)?;
        let push = Git::as_user(&self.runner, self.limit(), &self.top)
            .args(["push", "--quiet", "--no-follow-tags", "--recurse-submodules=no", "--"])
            .args([&to.remote, &format!("{commit}:{}", branch_ref(&to.branch))])
            .env("GIT_TERMINAL_PROMPT", "0");
        with_login(push).run_with_hooks()
    }
}

/// Prepares git for the network, and keeps the programs that the person has named to give it a
/// password. It still asks nothing on a terminal.
fn with_login(git: Git) -> Git {
    let programs = ["GIT_ASKPASS", "SSH_ASKPASS"].map(|name| Some((name, git.variable(name)?)));
    programs
        .into_iter()
        .flatten()
        .fold(git.networked(), |git, (name, program)| git.env(name, program))
}
