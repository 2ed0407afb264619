//! Which of a server's projects a clone is.
//!
//! Neither its remote nor its first commit is enough alone: a shallow clone has no first commit,
//! and a mirror, a fork or an SSH alias has another remote.

use baton_config::Home;
use baton_core::failure::Failure;
use baton_core::project::ProjectKey;
use baton_ledger::{KnownClone, Server};
use baton_workspace::Workspace;

use super::{machine, remote};

#[derive(Clone, Debug)]
pub struct Identity {
    /// The config's `ledger.project`.
    pub named: Option<String>,
    pub workspace: Workspace,
}

pub struct Resolved {
    pub project: ProjectKey,
    /// This clone's record, if the server does not have it yet.
    pub unregistered: Option<KnownClone>,
    /// Whether it lacks any name, remote or commit by which another machine could find the same
    /// project.
    pub is_local_only: bool,
}

impl Identity {
    pub fn resolve(&self, server: &mut Server, home: &Home) -> Result<Resolved, Failure> {
        let registered =
            |project| Ok(Resolved { project, unregistered: None, is_local_only: false });
        if let Some(name) = &self.named {
            return registered(ProjectKey(name.clone()));
        }
        let local = self.workspace.project();
        let base = local.git_dir.as_deref().and_then(|git_dir| git_dir.parent());
        let url = self.workspace.remote_url().map_err(git_failure)?;
        let remote = url.map(|url| remote::address(&url, base.unwrap_or(&local.root)));
        let repository = remote.as_deref().and_then(|address| address.rsplit('/').next());
        let repository = repository.unwrap_or_default().to_lowercase();
        let address = match remote {
            Some(address) => address,
            None => format!("{}@{}", local.key, machine::ensure(home)?),
        };
        let here = server.clones_at(&address)?;
        // Finding the first commit reads the whole history, so it is done until one is known.
        if here.iter().any(|known| !known.root.is_empty()) {
            return registered(here[0].project.clone());
        }
        let root = self.workspace.first_commit().map_err(git_failure)?;
        let root = root.map(|commit| commit.0).unwrap_or_default();
        // Products that grew from one template share a first commit, but not a name.
        let is_alike = |known: &&KnownClone| {
            known.repository == repository || known.repository.is_empty() || repository.is_empty()
        };
        let related = server.clones_from(&root)?;
        let known = here.first().or_else(|| related.iter().find(is_alike));
        let project =
            known.map_or_else(|| ProjectKey(address.clone()), |known| known.project.clone());
        let is_local_only = repository.is_empty() && root.is_empty();
        let is_unregistered = here.is_empty() || !root.is_empty();
        let unregistered = is_unregistered.then(|| KnownClone {
            address,
            repository,
            root,
            project: project.clone(),
        });
        Ok(Resolved { project, unregistered, is_local_only })
    }
}

fn git_failure(error: baton_workspace::Error) -> Failure {
    let failure = Failure::from(error);
    let message = format!("could not tell which project this is: {}", failure.message);
    Failure { message, ..failure }.hint("name it with `ledger.project` in .loopkeep/config.yaml")
}
