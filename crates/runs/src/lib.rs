//! The person's operations on runs. [`RunReader`] only reads; [`Runs`] also gives orders, and
//! reports its progress to a [`Frontend`]. Neither prints or touches a terminal.

mod adopt;
mod after;
mod bases;
mod branches;
mod check;
mod continued;
mod diff;
mod doctor;
mod earlier;
mod engines;
mod find;
mod folder;
mod follow;
mod follower;
mod forge;
mod git_crypt;
pub mod history;
mod inbox;
mod issue;
pub mod landing;
mod loopkeep;
mod masked;
mod orders;
mod origin;
mod placement;
mod proof;
mod queue;
mod recovery;
pub mod report;
mod review;
pub mod self_test;
mod start;
mod task_lock;
mod trigger_event;
pub mod uninstall;
mod update;
mod upstream;
mod view;
mod waits;
pub mod workflows;
mod worktrees;

use std::ops::Deref;
use std::path::PathBuf;

use baton_config::{Home, RunFiles};
use baton_core::evidence::Secrets;
use baton_core::failure::Failure;
use baton_core::ids::RunId;
use baton_core::launch::Environment;
use baton_ledger::Ledger;
use baton_workspace::Workspace;

pub use baton_config::{EngineOptions, Setting};
pub use baton_workspace::DiffForm;
pub use branches::RunBranches;
pub use diff::{LandingPlace, RunDiff};
pub use doctor::diagnose;
pub use engines::{EngineRequest, Switch};
pub use find::verified_or_listed;
pub use folder::conflicting_run;
pub use forge::ForgeRemote;
pub use inbox::{Detail, InboxItem};
pub use orders::{Outcome, Resume};
pub use origin::Origin;
pub use proof::{CheckFailure, CheckStatus};
pub use recovery::RECOVERY_WAIT;
pub use review::{LineComment, Review, Side};
pub use start::NewRun;
pub use trigger_event::{COALESCED_COUNT, EARLIER_EVENTS, TriggerEvent};
pub use view::RunView;

/// Runs a run's launcher in the caller's terminal, and returns when the person is done with it.
pub type TerminalLauncher = fn(&RunFiles) -> Result<(), Failure>;

/// The program that calls the operations: `lk`, the app or the daemon.
pub trait Frontend {
    /// Called as soon as a new run is recorded.
    fn created(&mut self, _run: RunId) {}
    fn say(&mut self, words: &str);
    fn warn(&mut self, words: &str);
    /// Says what the operation waits for, which goes on also if the caller leaves.
    fn say_waiting(&mut self, words: &str) {
        self.say(words);
    }
    /// `None` if it has no terminal in which a conversation can open.
    fn terminal_launcher(&self) -> Option<TerminalLauncher> {
        None
    }
}

/// Reads one person's runs. It never starts a keeper.
pub struct RunReader {
    home: Home,
    ledger: Ledger,
    env: Environment,
    /// The caller's whole environment, also once `env` has lost its forge tokens.
    forge_env: Environment,
    /// Those of `env`.
    secrets: Secrets,
    cwd: PathBuf,
}

impl RunReader {
    pub fn open(home: Home, env: Environment, cwd: PathBuf) -> Result<Self, Failure> {
        home.create_state()?;
        let ledger = Ledger::open(&home.ledger())?;
        Ok(Self { home, ledger, secrets: Secrets::of(&env), forge_env: env.clone(), env, cwd })
    }

    /// The working copy that the command was run in.
    pub fn here(&self) -> Result<Workspace, Failure> {
        Ok(Workspace::containing(&self.cwd)?)
    }
}

/// Starts runs, gives their keepers orders and lands their work.
pub struct Runs {
    reader: RunReader,
    frontend: Box<dyn Frontend>,
}

impl Runs {
    pub fn new(reader: RunReader, frontend: Box<dyn Frontend>) -> Self {
        Self { reader, frontend }
    }
}

impl Deref for Runs {
    type Target = RunReader;

    fn deref(&self) -> &RunReader {
        &self.reader
    }
}
