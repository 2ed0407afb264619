//! Finishing a sandbox from inside, before anything else runs there.
//!
//! A system may deny these mounts while it allows bubblewrap's own. The sandbox then runs
//! without them, as `docs/safety.md` describes.

use std::ffi::OsString;
use std::os::fd::{AsFd, BorrowedFd, RawFd};
use std::os::unix::process::CommandExt;
use std::path::PathBuf;
use std::process::Command;

use baton_core::failure::{Context, Failure};

use super::unavailable::Unavailable;
use crate::linux::inotify::Inotify;
pub use crate::linux::privilege::keep_private;
use crate::linux::{mount, privilege, process};
use crate::spawn;

struct ReadOnlyPath {
    path: PathBuf,
    is_folder: bool,
}

/// Paths that are kept read-only, links among them.
pub struct ReadOnlyMounts {
    paths: Vec<ReadOnlyPath>,
    watch: Option<Inotify>,
}

impl ReadOnlyMounts {
    fn set(paths: Vec<PathBuf>) -> Self {
        if privilege::is_root() {
            // For root, bubblewrap covers parts of `/proc`, and then no nested sandbox may mount one.
            let _ = mount::fresh_proc();
        }
        let describe =
            |path: PathBuf| ReadOnlyPath { is_folder: path.is_dir() && !path.is_symlink(), path };
        let paths = Self { paths: paths.into_iter().map(describe).collect(), watch: None };
        paths.apply();
        paths
    }

    /// Mounts them and starts watching, since a mount vanishes when its path is removed or replaced
    /// from outside. [`Self::watcher_fd`] is readable when that may have happened.
    pub fn watched(paths: Vec<PathBuf>) -> Result<Self, Unavailable> {
        let mounts = Self { watch: Inotify::new().ok(), ..Self::set(paths) };
        if let Some(watch) = &mounts.watch {
            for folder in mounts.paths.iter().filter_map(|entry| entry.path.parent()) {
                let _ = watch.names_in(folder);
            }
        }
        mounts.apply();
        Ok(mounts)
    }

    pub fn watcher_fd(&self) -> Option<BorrowedFd<'_>> {
        self.watch.as_ref().map(Inotify::as_fd)
    }

    /// Mounts again whatever has been removed or replaced.
    pub fn restore(&self) {
        if self.watch.as_ref().is_some_and(Inotify::take) {
            self.apply();
        }
    }

    fn apply(&self) {
        for ReadOnlyPath { path, is_folder } in &self.paths {
            if *is_folder {
                let _ = std::fs::create_dir(path);
            }
            let _ = mount::bind_read_only(path);
        }
    }
}

/// The inside of [`super::Sandbox::command`]: becomes `argv`, or returns why it could not.
pub fn enter(starter: RawFd, paths: Vec<PathBuf>, argv: &[OsString]) -> Failure {
    let Some((program, args)) = argv.split_first() else {
        return Failure::new("there is no program to run in the sandbox");
    };
    // Bubblewrap ties the sandbox to its parent's life only once it is built, so look now.
    match spawn::inherited(starter).context("could not see who started the sandbox") {
        Ok(starter) if process::has_ended(&starter) => return Failure::new("the keeper is gone"),
        Ok(_) => {}
        Err(failure) => return failure,
    }
    ReadOnlyMounts::set(paths);
    let mut command = Command::new(program);
    spawn::start_clean(&mut command, Vec::new());
    unprivileged(&mut command);
    let error = command.args(args).exec();
    Failure::caused(format!("could not start {}", program.display()), &error)
}

/// Starts the child without the privileges that finished the sandbox.
#[allow(unsafe_code)]
pub fn unprivileged(command: &mut Command) {
    // SAFETY: `drop_capabilities` only makes system calls.
    unsafe { command.pre_exec(privilege::drop_capabilities) };
}
