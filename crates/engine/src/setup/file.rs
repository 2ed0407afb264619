//! Reading and replacing somebody's file, through its symlinks and with its mode and owner.

use std::fs::{self, File, Permissions};
use std::io::{self, Write};
use std::os::unix::fs::{MetadataExt, PermissionsExt, fchown};
use std::path::{Path, PathBuf};
use std::time::Duration;

use baton_core::failure::{Context, Failure};

/// `None` for a file that does not exist.
pub fn read(path: &Path) -> Result<Option<String>, Failure> {
    match fs::read_to_string(path) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
        read => read
            .map(Some)
            .context(format_args!("could not read {}", path.display()))
            .map_err(|failure| failure.hint("it must be a readable file, saved as UTF-8")),
    }
}

/// Where a write to `path` lands, whether or not that exists yet.
pub fn target(path: &Path) -> PathBuf {
    let mut path = path.to_owned();
    // The kernel's own limit on links in a row.
    for _ in 0..40 {
        let Ok(next) = fs::read_link(&path) else { break };
        path.pop();
        path.push(next);
    }
    match (path.parent().map(Path::canonicalize), path.file_name()) {
        (Some(Ok(folder)), Some(name)) => folder.join(name),
        _ => path,
    }
}

/// Writes a file atomically and durably. `mode` applies only to a new file.
pub fn write(path: &Path, text: &str, mode: u32) -> Result<(), Failure> {
    replace(&target(path), text, mode).context(format_args!("could not write {}", path.display()))
}

fn replace(path: &Path, text: &str, mode: u32) -> io::Result<()> {
    let folder = path.parent().ok_or(io::ErrorKind::InvalidInput)?;
    fs::create_dir_all(folder)?;
    let mut draft =
        tempfile::Builder::new().permissions(Permissions::from_mode(mode)).tempfile_in(folder)?;
    if let Ok(old) = fs::metadata(path) {
        // Only root can give a file away, and only under root would it otherwise change hands.
        let _ = fchown(draft.as_file(), Some(old.uid()), Some(old.gid()));
        draft.as_file().set_permissions(old.permissions())?;
    }
    draft.write_all(text.as_bytes())?;
    draft.as_file().sync_all()?;
    draft.persist(path)?;
    File::open(folder)?.sync_all()
}

pub fn remove(path: &Path) -> Result<(), Failure> {
    fs::remove_file(target(path)).context(format_args!("could not remove {}", path.display()))
}

/// The lock that an engine holds while it rewrites its config: a folder beside the file.
pub struct ClientLock(PathBuf);

impl ClientLock {
    const STALE_AFTER: Duration = Duration::from_secs(10);

    /// `None` where it can't be had because its holder died, or because nobody can create it.
    pub fn take(file: &Path) -> Option<Self> {
        let folder = file.with_added_extension("lock");
        loop {
            match fs::create_dir(&folder) {
                Ok(()) => return Some(Self(folder)),
                Err(error) if error.kind() != io::ErrorKind::AlreadyExists => return None,
                Err(_) => {}
            }
            let touched = fs::symlink_metadata(&folder).and_then(|lock| lock.modified());
            if touched.is_ok_and(|time| !time.elapsed().is_ok_and(|age| age < Self::STALE_AFTER)) {
                return None;
            }
            std::thread::sleep(Duration::from_millis(20));
        }
    }
}

impl Drop for ClientLock {
    fn drop(&mut self) {
        let _ = fs::remove_dir(&self.0);
    }
}
