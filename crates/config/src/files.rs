//! The names of the config and policy files, and reading one with a size limit.

use std::fs::{self, File};
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use baton_core::project::Project;

use crate::Error;

pub const POLICY: &str = "policy.yaml";
pub const LOCAL_POLICY: &str = "policy.local.yaml";
pub const CONFIG: &str = "config.yaml";
pub(crate) const FOLDER: &str = ".loopkeep";

/// What loopkeep keeps for itself in the folder. Baton reads and changes none of it.
pub const LOOPKEEP_STATE: [&str; 2] = ["events.db", "trust"];

const MAX_BYTES: u64 = 1 << 20;

pub fn project_folder(project: &Project) -> PathBuf {
    project.root.join(FOLDER)
}

pub fn was_used_by_loopkeep(project: &Project) -> bool {
    LOOPKEEP_STATE.iter().any(|name| project_folder(project).join(name).exists())
}

/// Returns a file's text, or `None` if there is no such file.
pub(crate) fn read(path: &Path) -> Result<Option<String>, Error> {
    let failed = |source| Error::Read { file: path.to_owned(), source };
    let metadata = match fs::metadata(path) {
        // A broken link is an error, since ignoring it would silently drop its rules.
        Err(error) if error.kind() == ErrorKind::NotFound && !path.is_symlink() => return Ok(None),
        other => other.map_err(failed)?,
    };
    if !metadata.is_file() {
        return Err(failed(io::Error::other("it is not a regular file")));
    }
    if metadata.len() > MAX_BYTES {
        return Err(Error::TooLarge { file: path.to_owned() });
    }
    File::open(path).and_then(io::read_to_string).map(Some).map_err(failed)
}

/// Returns a warning if the file also exists with `.yml`, which is not read.
pub(crate) fn misnamed_warning(path: &Path) -> Option<String> {
    let other = path.with_extension("yml");
    other
        .exists()
        .then(|| format!("{} is not read: rename it to {}", other.display(), path.display()))
}
