//! The names of the files that people write, and reading one within bounds.

use std::fs::{self, File};
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use baton_core::project::Project;

use crate::Error;

pub const POLICY: &str = "policy.yaml";
pub const LOCAL_POLICY: &str = "policy.local.yaml";
pub const CONFIG: &str = "config.yaml";
pub(crate) const FOLDER: &str = ".loopkeep";

const MAX_BYTES: u64 = 1 << 20;

pub fn project_folder(project: &Project) -> PathBuf {
    project.root.join(FOLDER)
}

/// A file's text, or `None` if there is no such file.
pub(crate) fn read(path: &Path) -> Result<Option<String>, Error> {
    let failed = |source| Error::Read { file: path.to_owned(), source };
    let metadata = match fs::metadata(path) {
        // A link that leads nowhere was meant to hold rules, so it is not the same as no file.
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

/// Warns of `policy.yml` and the like, which would else be ignored without a word.
pub(crate) fn misnamed(path: &Path) -> Option<String> {
    let other = path.with_extension("yml");
    other
        .exists()
        .then(|| format!("{} is not read: rename it to {}", other.display(), path.display()))
}
