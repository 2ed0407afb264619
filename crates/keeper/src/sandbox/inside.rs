//! Finishing a sandbox from inside, before anything else runs there.
//!
//! A system may deny these mounts while it allows bubblewrap's own. The sandbox then stands
//! without them, as `docs/floor.md` describes.

use std::ffi::OsString;
use std::os::fd::{AsFd, BorrowedFd, RawFd};
use std::os::unix::process::CommandExt;
use std::path::PathBuf;
use std::process::Command;

use baton_core::failure::{Context, Failure};

use crate::os::watch::Watch;
use crate::os::{mount, privilege, process, spawn};

struct Seal {
    path: PathBuf,
    is_folder: bool,
}

/// Paths that are kept read-only, links among them.
pub struct Seals {
    seals: Vec<Seal>,
    watch: Option<Watch>,
}

impl Seals {
    pub fn set(paths: Vec<PathBuf>) -> Self {
        if privilege::is_root() {
            // For root, bubblewrap covers parts of `/proc`, and then no nested sandbox may mount one.
            let _ = mount::fresh_proc();
        }
        let seal = |path: PathBuf| Seal { is_folder: path.is_dir() && !path.is_symlink(), path };
        let seals = Self { seals: paths.into_iter().map(seal).collect(), watch: None };
        seals.apply();
        seals
    }

    /// A mount vanishes when its path is removed or replaced from outside. From here on
    /// [`Self::alarm`] is readable when that may have happened.
    pub fn watched(mut self) -> Self {
        self.watch = Watch::new().ok();
        if let Some(watch) = &self.watch {
            for folder in self.seals.iter().filter_map(|seal| seal.path.parent()) {
                let _ = watch.names_in(folder);
            }
        }
        self.apply();
        self
    }

    pub fn alarm(&self) -> Option<BorrowedFd<'_>> {
        self.watch.as_ref().map(Watch::as_fd)
    }

    /// Puts back what has vanished.
    pub fn mend(&self) {
        if self.watch.as_ref().is_some_and(Watch::take) {
            self.apply();
        }
    }

    fn apply(&self) {
        for Seal { path, is_folder } in &self.seals {
            if *is_folder {
                let _ = std::fs::create_dir(path);
            }
            let _ = mount::seal(path);
        }
    }
}

/// The inside of [`super::Sandbox::command`]: becomes `argv`, or returns why it could not.
pub fn enter(starter: RawFd, seals: Vec<PathBuf>, argv: &[OsString]) -> Failure {
    let Some((program, args)) = argv.split_first() else {
        return Failure::new("there is no program to run in the sandbox");
    };
    // Bubblewrap ties the sandbox to its parent's life only once it is built, so look now.
    match spawn::inherited(starter).context("could not see who started the sandbox") {
        Ok(starter) if process::has_ended(&starter) => return Failure::new("the keeper is gone"),
        Ok(_) => {}
        Err(failure) => return failure,
    }
    Seals::set(seals);
    let mut command = Command::new(program);
    spawn::start_clean(&mut command, Vec::new());
    spawn::unprivileged(&mut command);
    let error = command.args(args).exec();
    Failure::caused(format!("could not start {}", program.display()), &error)
}
