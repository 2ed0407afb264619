//! Where a project's Tasks are kept: in this machine's ledger, or on a team's server.

mod identity;
mod machine;
mod remote;
mod team_store;

use std::path::Path;

use baton_config::{CONFIG, Config, Home};
use baton_core::failure::Failure;
use baton_core::launch::Environment;
use baton_ledger::{Ledger, TaskStore, Url};
use baton_workspace::Workspace;

use self::identity::Identity;
pub(crate) use self::team_store::TeamStore;

/// The variable that names a team's server.
pub const URL_VARIABLE: &str = "MEMPROVE_LEDGER_URL";

#[derive(Clone, Debug)]
pub struct Store {
    home: Home,
    server: Option<Box<(Url, Identity)>>,
}

impl Store {
    /// Reads the environment and the config, and connects to nothing. A config that can't be
    /// read is a failure, since it may be the one that names a server.
    pub fn locate(home: &Home, workspace: &Workspace, env: &Environment) -> Result<Self, Failure> {
        let project = workspace.project();
        let team = Config::load(home, project)?.team;
        let variable = env.0.get(std::ffi::OsStr::new(URL_VARIABLE));
        let variable = variable.map(|url| url.to_string_lossy().trim().to_owned());
        let (url, source) = match (variable.filter(|url| !url.is_empty()), team.ledger_url) {
            (Some(url), _) => (url, URL_VARIABLE),
            (None, Some(url)) => (url, "`ledger.url` in your config"),
            (None, None) => return Self::local(home),
        };
        let file = |path: &str| match path.strip_prefix("~/") {
            Some(below) => home.user.join(below),
            None => project.root.join(path),
        };
        let url = Url::parse(&url, file).map_err(|error| {
            let failure = Failure::from(error);
            Failure { message: format!("{source} can't be used: {}", failure.message), ..failure }
        })?;
        let identity = Identity { named: team.project, workspace: workspace.clone() };
        Ok(Self { home: home.clone(), server: Some(Box::new((url, identity))) })
    }

    fn local(home: &Home) -> Result<Self, Failure> {
        let misnamed = home.config.join(CONFIG).with_extension("yml");
        if std::fs::read_to_string(&misnamed).is_ok_and(|text| text.contains("postgres")) {
            let problem = format!("{} seems to name a server, but is not read", misnamed.display());
            return Err(Failure::new(problem).hint(format!("rename it to {CONFIG}")));
        }
        Ok(Self { home: home.clone(), server: None })
    }

    pub fn is_shared(&self) -> bool {
        self.server.is_some()
    }

    /// Opens the local ledger, or the team's server, where the team's project key replaces the
    /// local one.
    pub fn open(&self) -> Result<Box<dyn TaskStore + Send>, Failure> {
        if let Some(team_store) = self.connect()? {
            return Ok(Box::new(team_store));
        }
        self.home.create_state()?;
        Ok(Box::new(Ledger::open(&self.home.ledger())?))
    }

    /// Opens the store as `open` does, but a local ledger that does not exist reads as empty and is
    /// not created.
    pub fn open_existing(&self) -> Result<Box<dyn TaskStore + Send>, Failure> {
        if self.is_shared() || !matches!(self.home.ledger().try_exists(), Ok(false)) {
            return self.open();
        }
        Ok(Box::new(Ledger::open(Path::new(":memory:"))?))
    }

    /// The client of a caller that only its worktree identifies. Two CI runners have the same
    /// paths, so the machine is part of it; that gets its id when it first `begins` a Session.
    pub fn worktree_client(&self, top: &Path, begins: bool) -> Result<String, Failure> {
        let machine =
            if begins { Some(machine::ensure(&self.home)?) } else { machine::id(&self.home)? };
        Ok(format!("worktree:{}:{}", machine.unwrap_or_default(), top.display()))
    }

    pub(crate) fn connect(&self) -> Result<Option<TeamStore>, Failure> {
        let connect =
            |(url, identity): &(Url, Identity)| TeamStore::open(url, identity, &self.home);
        self.server.as_deref().map(connect).transpose()
    }

    pub(crate) fn url(&self) -> Option<&Url> {
        self.server.as_deref().map(|(url, _)| url)
    }
}
