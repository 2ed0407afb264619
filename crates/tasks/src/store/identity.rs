//! Which of a server's projects a clone is.
//!
//! Neither its remote nor its first commit is enough alone: a shallow clone has no first commit,
//! and a mirror, a fork or an SSH alias has another remote.

use std::path::{Path, PathBuf};
use std::process::Command;

use baton_config::Home;
use baton_core::failure::{Context, Failure};
use baton_core::project::ProjectKey;
use baton_core::text;
use baton_ledger::{KnownClone, Server};

use super::{machine, remote};

#[derive(Clone, Debug)]
pub struct Identity {
    /// The config's `ledger.project`.
    pub named: Option<String>,
    pub git_dir: Option<PathBuf>,
    /// What the local ledger files it under.
    pub key: ProjectKey,
}

pub struct Resolved {
    pub project: ProjectKey,
    /// What the server does not know of this clone yet.
    pub news: Option<KnownClone>,
    /// It has no name, remote or commit by which another machine could be the same project.
    pub is_alone: bool,
}

impl Identity {
    pub fn resolve(&self, server: &mut Server, home: &Home) -> Result<Resolved, Failure> {
        let settled = |project| Ok(Resolved { project, news: None, is_alone: false });
        if let Some(name) = &self.named {
            return settled(ProjectKey(name.clone()));
        }
        let git_dir = self.git_dir.as_deref();
        let remote = git_dir.map(remote_address).transpose()?.flatten();
        let repository = remote.as_deref().and_then(|address| address.rsplit('/').next());
        let repository = repository.unwrap_or_default().to_lowercase();
        let address = match remote {
            Some(address) => address,
            None => format!("{}@{}", self.key, machine::ensure(home)?),
        };
        let here = server.clones_at(&address)?;
        // Finding the first commit reads the whole history, so it is done until one is known.
        if here.iter().any(|known| !known.root.is_empty()) {
            return settled(here[0].project.clone());
        }
        let root = git_dir.map(first_commit).transpose()?.unwrap_or_default();
        // Products that grew from one template share a first commit, but not a name.
        let is_alike = |known: &&KnownClone| {
            known.repository == repository || known.repository.is_empty() || repository.is_empty()
        };
        let related = server.clones_from(&root)?;
        let known = here.first().or_else(|| related.iter().find(is_alike));
        let project =
            known.map_or_else(|| ProjectKey(address.clone()), |known| known.project.clone());
        let is_alone = repository.is_empty() && root.is_empty();
        let is_news = here.is_empty() || !root.is_empty();
        let news =
            is_news.then(|| KnownClone { address, repository, root, project: project.clone() });
        Ok(Resolved { project, news, is_alone })
    }
}

/// Of `origin`, or else of the first remote, after git's `insteadOf`.
fn remote_address(git_dir: &Path) -> Result<Option<String>, Failure> {
    let names = git(git_dir, &["remote"])?;
    let name = names.lines().find(|name| *name == "origin").or(names.lines().next());
    let Some(name) = name else { return Ok(None) };
    let url = git(git_dir, &["remote", "get-url", "--", name])?;
    Ok(Some(remote::address(&url, git_dir.parent().unwrap_or(git_dir))))
}

/// Empty in a shallow clone, and before the first commit.
fn first_commit(git_dir: &Path) -> Result<String, Failure> {
    if git_dir.join("shallow").exists() {
        return Ok(String::new());
    }
    git(
        git_dir,
        &["rev-list", "--max-parents=0", "--first-parent", "--ignore-missing", "HEAD", "--"],
    )
}

/// These questions start none of a repository's programs, so they need no sandbox.
fn git(git_dir: &Path, args: &[&str]) -> Result<String, Failure> {
    let mut command = Command::new("git");
    command.current_dir(git_dir).arg("--git-dir").arg(git_dir).args(args);
    let output = command.output().context("could not start git")?;
    if !output.status.success() {
        let said = text::gist(&String::from_utf8_lossy(&output.stderr), 500);
        return Err(Failure::new(format!("git could not tell which project this is: {said}"))
            .hint("name it with `ledger.project` in .loopkeep/config.yaml"));
    }
    Ok(String::from_utf8_lossy(&output.stdout).trim().to_owned())
}
