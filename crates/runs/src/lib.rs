//! The person's operations on runs. They print nothing: what there is to say goes to an [`Audience`].

mod bases;
mod continued;
mod diff;
mod doctor;
mod find;
mod folder;
mod follow;
pub mod home;
mod inbox;
mod orders;
mod origin;
mod placement;
mod places;
mod start;
pub mod story;
mod update;
mod view;
pub mod workflows;

use std::path::PathBuf;

use baton_config::Home;
use baton_core::failure::Failure;
use baton_core::ids::RunId;
use baton_core::launch::Environment;
use baton_ledger::Ledger;
use baton_workspace::Workspace;

pub use doctor::examine;
pub use folder::folder_rival;
pub use inbox::{Detail, Shown};
pub use orders::Outcome;
pub use origin::Origin;
pub use places::is_run_branch;
pub use start::NewRun;
pub use view::View;

/// Whoever is told how an operation is going.
pub trait Audience {
    fn created(&mut self, run: RunId);
    fn say(&mut self, words: &str);
    fn warn(&mut self, words: &str);
    /// Whether this process has a terminal that a conversation can take.
    fn has_terminal(&self) -> bool;
}

/// The runs of one person, as one command sees them.
pub struct Runs {
    home: Home,
    ledger: Ledger,
    env: Environment,
    cwd: PathBuf,
    audience: Box<dyn Audience>,
}

impl Runs {
    /// Opens the ledger, and deals with every run whose keeper has died.
    pub fn open(
        home: Home,
        env: Environment,
        cwd: PathBuf,
        audience: Box<dyn Audience>,
    ) -> Result<Self, Failure> {
        home.create_state()?;
        let ledger = Ledger::open(&home.ledger())?;
        let mut runs = Self { home, ledger, env, cwd, audience };
        runs.recover_all()?;
        Ok(runs)
    }

    /// The working copy that the command was run in.
    pub fn here(&self) -> Result<Workspace, Failure> {
        Ok(Workspace::containing(&self.cwd)?)
    }
}
