//! A project's forge: which remote leads to it, which repositories it has, and who is heard there.

use baton_config::{Config, ForgeConfig};
use baton_core::failure::Failure;
use baton_core::forge::{ForgeKind, RepoName};
use baton_core::launch::Environment;
use baton_core::run::{Run, Spec};
use baton_forge::{Forge, RemoteAddress, Repository, User};
use baton_workspace::{Remote, Workspace};

use crate::{RunReader, Runs};

/// The last line of each of Baton's own comments starts with this.
pub(crate) const COMMENT_MARKER: &str = "<!-- baton:comment";

/// A git remote that is on a forge.
#[derive(Clone, Debug)]
pub struct ForgeRemote {
    pub git: Remote,
    pub fetches: RemoteAddress,
    /// The repository that a push goes to.
    pub pushes: RepoName,
}

impl ForgeRemote {
    /// The project's remotes on one forge. The first is `name`, else the one that git pushes to.
    pub fn list(
        here: &Workspace,
        name: Option<&str>,
        env: &Environment,
    ) -> Result<Vec<Self>, Failure> {
        if !here.project().is_git() {
            return Err(Failure::new(
                "this is a plain folder, so it has no issues or pull requests",
            ));
        }
        let mut remotes: Vec<_> =
            here.remotes()?.into_iter().filter_map(|git| Self::of(git, env)).collect();
        let chosen = here.chosen_push_remote(here.branch()?.as_deref())?;
        let order = [name, chosen.as_deref(), Some("origin")];
        remotes.sort_by_key(|remote| {
            order.iter().position(|it| *it == Some(&remote.git.name)).unwrap_or(order.len())
        });
        let Some(first) = remotes.first().cloned() else {
            return Err(Failure::new("this repository has no git remote on GitHub or Gitea")
                .hint("`git remote add origin URL` gives it one"));
        };
        remotes.retain(|remote| remote.fetches.is_same_forge(&first.fetches));
        Ok(remotes)
    }

    /// `insteadOf` may turn a forge's address into that of a mirror on disk.
    fn of(git: Remote, env: &Environment) -> Option<Self> {
        let fetches =
            RemoteAddress::resolve(&git.url, env).or(RemoteAddress::parse(&git.written_url))?;
        let pushes = RemoteAddress::parse(&git.push_url).unwrap_or(fetches.clone()).repo;
        Some(Self { git, fetches, pushes })
    }
}

pub(crate) struct ProjectForge {
    pub api: Box<dyn Forge>,
    pub config: ForgeConfig,
    pub host: String,
    /// Never empty.
    pub remotes: Vec<ForgeRemote>,
}

/// The repositories that a pull request of this clone lies between.
pub(crate) struct Repositories {
    /// The one with the issues and pull requests.
    pub base: Repository,
    pub head: RepoName,
    pub push_remote: String,
}

impl ProjectForge {
    /// `base_remote` is the remote that the person has named as the base's, if any.
    pub fn repositories(&self, base_remote: Option<&str>) -> baton_forge::Result<Repositories> {
        let first = &self.remotes[0];
        let own = self.api.repository(&first.pushes)?;
        let named = self.remotes.iter().find(|remote| Some(&*remote.git.name) == base_remote);
        let base = match named.map(|remote| &remote.fetches.repo).or(own.parent.as_ref()) {
            Some(base) if !base.is_same(&own.name) => self.api.repository(base)?,
            _ => own.clone(),
        };
        let mut pushes = (first, own);
        // A clone of the main repository, with the person's fork as a second remote.
        for remote in self.remotes[1..].iter().filter(|_| !base.can_push) {
            if !pushes.1.can_push
                && let Ok(fork) = self.api.repository(&remote.pushes)
                && fork.can_push
            {
                pushes = (remote, fork);
            }
        }
        Ok(Repositories { base, head: pushes.1.name, push_remote: pushes.0.git.name.clone() })
    }

    /// Whether what this user writes may reach an agent.
    pub fn is_heard(&self, repo: &RepoName, user: &User) -> baton_forge::Result<bool> {
        // On Gitea a bot is mostly an ordinary account. On GitHub anybody could take a bot's name.
        let may_be_bot = user.is_bot || self.config.kind == Some(ForgeKind::Gitea);
        if may_be_bot && self.config.names_bot(&user.login) {
            return Ok(true);
        }
        Ok(!user.is_bot && self.api.can_write(repo, user)?)
    }
}

/// The marker of the comment that has a run's result.
pub(crate) fn result_marker(run: &Run) -> String {
    format!("{COMMENT_MARKER} {} -->", run.stream.derive("comment", 0))
}

/// The marker of a comment of Baton's. One that is quoted in a reply does not count.
pub(crate) fn marker_of(comment: &str) -> Option<&str> {
    comment.trim_end().lines().next_back().filter(|line| line.starts_with(COMMENT_MARKER))
}

impl RunReader {
    /// Makes no request yet. `remotes` are from [`ForgeRemote::list`].
    pub(crate) fn connect(
        &self,
        remotes: Vec<ForgeRemote>,
        config: &Config,
    ) -> baton_forge::Result<ProjectForge> {
        let (address, config) = (&remotes[0].fetches, config.forge.clone());
        let api = baton_forge::connect(address, config.kind, &self.forge_env)?;
        Ok(ProjectForge { api, config, host: address.host.clone(), remotes })
    }
}

impl Runs {
    /// Connects for a command that a person waits for, and says if the config is in its way.
    pub(crate) fn forge(&mut self, here: &Workspace) -> Result<ProjectForge, Failure> {
        let config = Config::load(&self.home, here.project())?;
        let connected = self.connect(ForgeRemote::list(here, None, &self.env)?, &config);
        Ok(connected
            .inspect_err(|_| config.warnings.iter().for_each(|it| self.frontend.warn(it)))?)
    }

    /// Keeps the forge's tokens from every keeper, and so every agent, that this starts from now on.
    pub(crate) fn withhold_tokens(&mut self) {
        self.reader.env = without_tokens(&self.env);
    }

    pub(crate) fn keeper_env(&self, spec: &Spec) -> Environment {
        if spec.is_remote() { without_tokens(&self.env) } else { self.env.clone() }
    }
}

fn without_tokens(env: &Environment) -> Environment {
    let mut env = env.clone();
    baton_forge::TOKEN_VARIABLES.iter().for_each(|name| env.remove(name));
    env
}
