//! Baton's own folders.

use std::fs::{self, DirBuilder, Permissions};
use std::io;
use std::os::unix::fs::{DirBuilderExt, PermissionsExt};
use std::path::{Path, PathBuf};

use baton_core::failure::{Context, Failure};
use baton_core::ids::RunId;
use etcetera::BaseStrategy;

/// All that Baton puts in the state folder. An uninstall deletes nothing else there.
pub const STATE_NAMES: &str = "app.html app.json daemon.lock daemon.log daemon.log.1 daemon.sock \
    disabled dispatch.lock folders.lock hashes installs known ledger.db ledger.db-journal \
    ledger.db-shm ledger.db-wal machine manifests ports ports.lock ports.new runs self-tests tasks trust";

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Home {
    /// The user's home folder.
    pub user: PathBuf,
    /// The personal `policy.yaml` and `config.yaml`.
    pub config: PathBuf,
    /// The ledger, trust, and each run's log and locks.
    pub state: PathBuf,
    /// The runs' worktrees.
    pub worktrees: PathBuf,
}

impl Home {
    /// Finds the folders from `HOME` and the XDG variables, without creating them.
    pub fn locate() -> Result<Self, Failure> {
        let xdg = etcetera::base_strategy::Xdg::new().context("could not find your home folder")?;
        Ok(Self {
            user: xdg.home_dir().to_owned(),
            config: xdg.config_dir().join("loopkeep"),
            state: xdg.state_dir().unwrap_or_else(|| xdg.data_dir()).join("baton"),
            worktrees: xdg.data_dir().join("baton/worktrees"),
        })
    }

    /// The folders that [`Self::locate`] finds with this `HOME` and no XDG variable.
    pub fn under(user: PathBuf) -> Self {
        Self {
            config: user.join(".config/loopkeep"),
            state: user.join(".local/state/baton"),
            worktrees: user.join(".local/share/baton/worktrees"),
            user,
        }
    }

    pub fn ledger(&self) -> PathBuf {
        self.state.join("ledger.db")
    }

    /// The hashes of large files. Like all of the state, it is out of reach of a run's agent.
    pub fn hashes(&self) -> PathBuf {
        self.state.join("hashes")
    }

    /// Also closes the folders that somebody else made, or an earlier release, to other users. Where
    /// that fails, as on a read-only disk, they can still be read.
    pub fn create_state(&self) -> Result<(), Failure> {
        create_private(&self.state)?;
        _ = (close_to_others(&self.state), close_to_others(&self.worktrees));
        Ok(())
    }

    /// Only this folder is closed to other users. A worktree keeps the modes that git gives it, so
    /// that a container with another user id can still mount it.
    pub fn create_worktrees(&self) -> Result<(), Failure> {
        create_private(&self.worktrees)?;
        [&self.state, &self.worktrees].into_iter().try_for_each(|folder| {
            close_to_others(folder).map_err(|error| {
                Failure::caused(format!("could not make {} private", folder.display()), &error)
                    .hint("set XDG_STATE_HOME and XDG_DATA_HOME to folders of your own")
            })
        })
    }

    pub fn run(&self, run: RunId) -> RunFiles {
        RunFiles { folder: self.state.join("runs").join(run.to_string()) }
    }
}

/// One run's locks, sockets and log.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct RunFiles {
    pub folder: PathBuf,
}

impl RunFiles {
    pub fn create(&self) -> Result<(), Failure> {
        create_private(&self.agent_folder())
    }

    /// The lock that a process must hold to write the run's events.
    pub fn keeper_lock(&self) -> PathBuf {
        self.folder.join("keeper.lock")
    }

    /// The lock that is held while an engine has the run's conversation open.
    pub fn engine_lock(&self) -> PathBuf {
        self.folder.join("engine.lock")
    }

    /// The lock of the process that follows the run's pull request.
    pub fn follower_lock(&self) -> PathBuf {
        self.folder.join("follower.lock")
    }

    /// Held from before a follower is called for until it has its own lock.
    pub fn follower_start_lock(&self) -> PathBuf {
        self.folder.join("follower-start.lock")
    }

    /// The lock that a process must hold to push to the run's pull request, or to write on it.
    pub fn pull_request_lock(&self) -> PathBuf {
        self.folder.join("pull-request.lock")
    }

    pub fn log(&self) -> PathBuf {
        self.folder.join("keeper.log")
    }

    pub fn launcher_socket(&self) -> PathBuf {
        self.folder.join("launcher.sock")
    }

    /// The socket on which the keeper receives the user's commands.
    pub fn control_socket(&self) -> PathBuf {
        self.folder.join("control.sock")
    }

    /// The only part of the state that the agent's processes can see.
    pub fn agent_folder(&self) -> PathBuf {
        self.folder.join("agent")
    }

    pub fn agent_socket(&self) -> PathBuf {
        self.agent_folder().join("agent.sock")
    }
}

fn create_private(folder: &Path) -> Result<(), Failure> {
    DirBuilder::new()
        .recursive(true)
        .mode(0o700)
        .create(folder)
        .context(format_args!("could not create {}", folder.display()))
}

fn close_to_others(folder: &Path) -> io::Result<()> {
    match fs::metadata(folder)?.permissions().mode() {
        mode if mode & 0o077 == 0 => Ok(()),
        mode => fs::set_permissions(folder, Permissions::from_mode(mode & !0o077)),
    }
}
