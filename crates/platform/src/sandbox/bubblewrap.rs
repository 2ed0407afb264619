//! The floor as the kernel enforces it: bubblewrap around a process tree.
//!
//! A spec says what to keep from the tree, and `mounts` turns that into bubblewrap's arguments.
//! The first program inside is always `lk`, which makes the mounts that bubblewrap can't
//! (`inside`) and gives up the privilege to make or undo any more.

use std::ffi::OsStr;
use std::fs::File;
use std::io;
use std::os::fd::{AsRawFd, OwnedFd};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::Arc;

use baton_core::launch::{Environment, SandboxSpec};

use super::mounts::Mounts;
use super::unavailable::{PROGRAM, Unavailable};
use crate::linux::{privilege, process};
use crate::program::find_on_path;
use crate::{Platform, spawn};

fn refused(error: io::Error) -> Unavailable {
    Unavailable::Refused(error.to_string())
}

#[derive(Clone, Debug)]
pub struct Sandbox {
    bwrap: PathBuf,
    /// The `lk` program, held open so that neither an upgrade nor a mount takes it away.
    lk: Arc<OwnedFd>,
    /// This process, for the inside to see whether it still lives.
    starter: Arc<OwnedFd>,
}

impl Sandbox {
    /// Finds bubblewrap on `env`'s `PATH` and runs a sandbox. The calling program must be `lk`.
    pub fn probe(env: &Environment) -> Result<Self, Unavailable> {
        if Platform::is_portable() {
            return Err(Unavailable::Portable);
        }
        Self::find(env)?.verified()
    }

    /// As [`Self::probe`], for a program other than `lk`.
    pub fn probe_with(env: &Environment, lk: &Path) -> Result<Self, Unavailable> {
        Self::with_program(env, File::open(lk).map_err(refused)?)?.verified()
    }

    /// For a sandbox that has been decided on, so the platform's variable has no say.
    pub fn find(env: &Environment) -> Result<Self, Unavailable> {
        Self::with_program(env, process::own_program().map_err(refused)?)
    }

    fn with_program(env: &Environment, lk: File) -> Result<Self, Unavailable> {
        Ok(Self {
            bwrap: find_on_path(PROGRAM, env).ok_or(Unavailable::Missing)?,
            lk: Arc::new(lk.into()),
            starter: Arc::new(process::own_handle().map_err(refused)?),
        })
    }

    fn verified(self) -> Result<Self, Unavailable> {
        let mut trial = self.command(&SandboxSpec::default(), self.bwrap.as_os_str());
        trial.arg("--version").env_clear().current_dir("/").stdin(Stdio::null());
        let output = trial.output().map_err(refused)?;
        if output.status.success() {
            return Ok(self);
        }
        Err(Unavailable::Refused(spawn::error_summary(&output, 300)))
    }

    /// Runs `program` within `spec`. The caller adds arguments, a folder and an environment.
    ///
    /// Killing the child kills all that it started. So does the end of the *thread* that spawned
    /// it. A program that a signal ended exits with 128 plus the signal, and a missing one with 127.
    pub fn command(&self, spec: &SandboxSpec, program: &OsStr) -> Command {
        let mounts = Mounts::of(spec);
        let mut command = self.bubblewrap(&mounts);
        command.arg("--").arg(process::path_of(&self.lk)).arg("__launch");
        command.arg("--enter").arg(self.starter.as_raw_fd().to_string());
        for path in &mounts.read_only_paths {
            command.arg("--seal").arg(path);
        }
        command.arg("--").arg(program);
        spawn::start_clean(&mut command, vec![self.lk.clone(), self.starter.clone()]);
        command
    }

    /// Runs `lk` as the first process within `spec`, and returns the paths that it must make
    /// read-only. The caller adds arguments. `passed` stays open for it.
    pub fn lk_command(
        &self,
        spec: &SandboxSpec,
        mut passed: Vec<Arc<OwnedFd>>,
    ) -> (Command, Vec<PathBuf>) {
        let mounts = Mounts::of(spec);
        let mut command = self.bubblewrap(&mounts);
        command.args(["--as-pid-1", "--"]).arg(process::path_of(&self.lk));
        passed.push(self.lk.clone());
        spawn::start_clean(&mut command, passed);
        (command, mounts.read_only_paths)
    }

    fn bubblewrap(&self, mounts: &Mounts) -> Command {
        let mut command = Command::new(&self.bwrap);
        command.args(["--dev-bind", "/", "/"]).args(&mounts.args);
        // With the outer processes in view, `/proc/PID/root` would lead round every mount.
        command.args(["--unshare-pid", "--proc", "/proc", "--die-with-parent"]);
        // Root keeps what it has, for `lk` to drop. A setuid bubblewrap grants nothing.
        let setuid = self.bwrap.metadata().is_ok_and(|m| m.permissions().mode() & 0o4000 != 0);
        if !privilege::is_root() && !setuid {
            command.args(["--cap-add", "CAP_SYS_ADMIN"]);
        }
        command
    }
}
