//! Where a project's Tasks are kept: in this machine's ledger, or on a team's server.

use baton_config::{Config, Home};
use baton_core::failure::Failure;
use baton_core::launch::Environment;
use baton_ledger::{Ledger, TaskStore};
use baton_workspace::Workspace;

/// The variable that names a team's server.
pub const URL_VARIABLE: &str = "MEMPROVE_LEDGER_URL";

#[derive(Clone, Debug)]
pub struct Store {
    home: Home,
}

impl Store {
    /// Reads the environment and the config, and connects to nothing.
    pub fn locate(home: &Home, workspace: &Workspace, env: &Environment) -> Result<Self, Failure> {
        let team = Config::load(home, workspace.project())?.team;
        if env.get(URL_VARIABLE).is_some() || team.ledger_url.is_some() {
            return Err(Failure::new(
                "a server is named, and this build has only the local ledger",
            ));
        }
        Ok(Self { home: home.clone() })
    }

    pub fn is_shared(&self) -> bool {
        false
    }

    pub fn open(&self) -> Result<Box<dyn TaskStore + Send>, Failure> {
        self.home.create_state()?;
        Ok(Box::new(Ledger::open(&self.home.ledger())?))
    }
}

/// Whether the store was away, so that trying again later can help, as against a refusal.
pub fn is_unreachable(failure: &Failure) -> bool {
    failure.transient
}
