//! A project's forge, as its poller keeps it from one poll to the next.

use std::collections::HashMap;
use std::time::{Duration, Instant};

use baton_core::failure::Failure;
use baton_core::forge::{ForgeKind, RepoName};
use baton_core::ids::CommitId;
use baton_core::launch::Environment;
use baton_forge::{Error, Forge, RemoteAddress};
use baton_runs::ForgeRemote;
use baton_workspace::Workspace;

/// For how long a commit that can't be fetched is tried again.
const FETCH_TIMEOUT: Duration = Duration::from_secs(3600);

pub struct Connection {
    pub api: Box<dyn Forge>,
    /// The signed-in user, unless the token may not ask.
    pub me: Option<String>,
    pub checkout: Workspace,
    /// The first is `origin`.
    remotes: Vec<ForgeRemote>,
    /// What `api` was made for.
    target: (RemoteAddress, Option<ForgeKind>),
    /// When the fetch of a commit first failed, by its id.
    failed_fetches: HashMap<String, Instant>,
}

pub enum Fetched {
    Present,
    /// It is tried again at the next poll.
    NotYet(Failure),
    Never(Failure),
}

impl Connection {
    /// Keeps `last`, with all that it has cached, unless the remote or the forge's kind has changed.
    pub fn open(
        last: Option<Self>,
        checkout: Workspace,
        kind: Option<ForgeKind>,
        env: &Environment,
    ) -> Result<Self, Failure> {
        let remotes = ForgeRemote::list(&checkout, Some("origin"), env)?;
        let target = (remotes[0].fetches.clone(), kind);
        if let Some(last) = last.filter(|last| last.target == target) {
            return Ok(Self { checkout, remotes, ..last });
        }
        let api = baton_forge::connect(&target.0, kind, env)?;
        Ok(Self { api, me: None, checkout, remotes, target, failed_fetches: HashMap::new() })
    }

    pub fn sign_in(&mut self) -> baton_forge::Result<()> {
        if self.me.is_none() {
            match self.api.signed_in() {
                Err(Error::Refused { .. } | Error::NotFound { .. }) => {}
                login => self.me = Some(login?),
            }
        }
        Ok(())
    }

    pub fn origin(&self) -> &RepoName {
        &self.target.0.repo
    }

    /// The project's remote for a repository that has one of these names.
    pub fn remote_of(&self, names: [&RepoName; 2]) -> Option<String> {
        let has_it = |it: &&ForgeRemote| names.iter().any(|name| it.fetches.repo.is_same(name));
        self.remotes.iter().find(has_it).map(|remote| remote.git.name.clone())
    }

    pub fn fetch(&mut self, remote: &str, commit: &CommitId) -> Fetched {
        let Err(error) = self.checkout.fetch_remote_commit(remote, commit) else {
            self.failed_fetches.remove(&commit.0);
            return Fetched::Present;
        };
        let what = format!("could not fetch {} from {remote}", commit.short());
        let failure = Failure::caused(what, &error);
        let first = self.failed_fetches.entry(commit.0.clone()).or_insert_with(Instant::now);
        if first.elapsed() < FETCH_TIMEOUT {
            Fetched::NotYet(failure)
        } else {
            Fetched::Never(failure)
        }
    }
}
