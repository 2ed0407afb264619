//! A system without a sandbox. No value of these types can be made.

use std::convert::Infallible;
use std::ffi::{OsStr, OsString};
use std::io;
use std::os::fd::{BorrowedFd, OwnedFd, RawFd};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Arc;

use baton_core::failure::Failure;
use baton_core::launch::{Environment, SandboxSpec};

use super::unavailable::Unavailable;

#[derive(Clone, Debug)]
pub struct Sandbox(Infallible);

impl Sandbox {
    pub fn probe(env: &Environment) -> Result<Self, Unavailable> {
        Self::find(env)
    }

    pub fn probe_with(env: &Environment, _lk: &Path) -> Result<Self, Unavailable> {
        Self::find(env)
    }

    pub fn find(_: &Environment) -> Result<Self, Unavailable> {
        Err(Unavailable::Portable)
    }

    pub fn command(&self, _: &SandboxSpec, _: &OsStr) -> Command {
        match self.0 {}
    }

    pub fn lk_command(&self, _: &SandboxSpec, _: Vec<Arc<OwnedFd>>) -> (Command, Vec<PathBuf>) {
        match self.0 {}
    }
}

pub struct ReadOnlyMounts(Infallible);

impl ReadOnlyMounts {
    pub fn watched(_: Vec<PathBuf>) -> Result<Self, Unavailable> {
        Err(Unavailable::Portable)
    }

    pub fn watcher_fd(&self) -> Option<BorrowedFd<'_>> {
        match self.0 {}
    }

    pub fn restore(&self) {
        match self.0 {}
    }
}

pub fn enter(_: RawFd, _: Vec<PathBuf>, _: &[OsString]) -> Failure {
    Unavailable::Portable.into()
}

/// Outside a sandbox, no process holds more than the user's others.
pub fn keep_private() -> io::Result<()> {
    Ok(())
}

/// Outside a sandbox, there is no privilege to give up.
pub fn unprivileged(_: &mut Command) {}
