//! The running program's own file, which an upgrade may replace, and finding other programs.

use std::os::fd::OwnedFd;
use std::os::unix::fs::MetadataExt;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::{Arc, OnceLock};
use std::{env, io};

use baton_core::launch::Environment;
use rustix::fs::Access;

#[cfg(target_os = "linux")]
use crate::linux;
use crate::{Platform, spawn};

/// A file's device and inode.
type FileId = (u64, u64);

/// Where the program was when [`path`] was first called, and which file was there.
static FIRST_SEEN: OnceLock<(PathBuf, Option<FileId>)> = OnceLock::new();

fn file_id(path: &Path) -> Option<FileId> {
    path.metadata().ok().map(|file| (file.dev(), file.ino()))
}

/// Where this program is installed, with links followed. After an upgrade the new one is there.
pub fn path() -> io::Result<PathBuf> {
    if FIRST_SEEN.get().is_none() {
        // macOS gives the path that was run, which may be a link. Linux adds to a replaced file's.
        let given = env::current_exe()?;
        let before = given.to_str().and_then(|path| path.strip_suffix(" (deleted)"));
        let seen = match (given.canonicalize(), before) {
            (Ok(real), _) => (real.clone(), file_id(&real)),
            (Err(_), Some(before)) => (before.into(), None),
            (Err(error), None) => return Err(error),
        };
        FIRST_SEEN.get_or_init(|| seen);
    }
    Ok(FIRST_SEEN.wait().0.clone())
}

/// Whether the file at [`path`] is no longer this program. Call that one early.
pub fn is_replaced() -> bool {
    path().is_ok_and(|path| {
        // Linux also knows when the name was removed, and then given to the same file again.
        let was_removed =
            !Platform::is_portable() && env::current_exe().is_ok_and(|now| now != path);
        was_removed || FIRST_SEEN.wait().1.is_none_or(|own| file_id(&path) != Some(own))
    })
}

/// Runs this program again under `name`, as [`spawn::start_clean`] does. After an upgrade, the
/// portable side runs the new program.
pub fn command(name: &str, passed: Vec<Arc<OwnedFd>>) -> io::Result<Command> {
    let (program, held) = match Platform::current() {
        #[cfg(target_os = "linux")]
        Platform::Linux => {
            let own = OwnedFd::from(linux::process::own_program()?);
            (linux::process::path_of(&own), Some(Arc::new(own)))
        }
        Platform::Portable => (path()?, None),
    };
    let mut command = Command::new(program);
    command.arg0(name);
    spawn::start_clean(&mut command, passed.into_iter().chain(held).collect());
    Ok(command)
}

/// Finds a program on `env`'s `PATH`. A relative entry is skipped: it could be an agent's workdir.
pub fn find_on_path(program: &str, env: &Environment) -> Option<PathBuf> {
    env::split_paths(env.0.get(std::ffi::OsStr::new("PATH"))?)
        .filter(|folder| folder.is_absolute())
        .map(|folder| folder.join(program))
        .find(|file| file.is_file() && rustix::fs::access(file, Access::EXEC_OK).is_ok())
}
