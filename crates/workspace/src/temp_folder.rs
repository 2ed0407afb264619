//! Temporary folders for a project's files and their names.

use std::fs::Permissions;
use std::io;
use std::os::unix::fs::PermissionsExt;

use tempfile::{Builder, TempDir};

/// A folder that other users can't read, as they can one that `tempfile` makes by default.
pub fn temp_folder(prefix: &str) -> io::Result<TempDir> {
    Builder::new().prefix(prefix).permissions(Permissions::from_mode(0o700)).tempdir()
}
