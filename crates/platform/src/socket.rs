//! Unix sockets at paths of any length.
//!
//! An address holds 108 bytes on Linux and 104 on macOS, so the socket's folder gets a short name.

use std::io;
use std::os::unix::fs::PermissionsExt;
use std::os::unix::net::{UnixListener, UnixStream};
use std::path::{Path, PathBuf};
use std::time::Duration;

use crate::Platform;

/// With the NUL that ends it.
const MAX_ADDRESS: usize = 104;

fn by_short_path<T>(path: &Path, act: impl FnOnce(PathBuf) -> io::Result<T>) -> io::Result<T> {
    let (folder, name) = path.parent().zip(path.file_name()).ok_or(io::ErrorKind::InvalidInput)?;
    match Platform::current() {
        #[cfg(target_os = "linux")]
        Platform::Linux => {
            let folder = std::fs::File::open(folder)?;
            act(crate::linux::process::path_of(&folder).join(name))
        }
        Platform::Portable if path.as_os_str().len() < MAX_ADDRESS => act(path.to_owned()),
        Platform::Portable => {
            // Not in TMPDIR, which takes half of the address on macOS.
            let private = std::fs::Permissions::from_mode(0o700);
            let short = tempfile::Builder::new().permissions(private).tempdir_in("/tmp")?;
            let link = short.path().join("to");
            std::os::unix::fs::symlink(std::path::absolute(folder)?, &link)?;
            act(link.join(name))
        }
    }
}

/// Listens at `path`. It replaces an earlier listener's socket, so the caller must hold the lock.
pub fn listen(path: &Path) -> io::Result<UnixListener> {
    match std::fs::remove_file(path) {
        Err(error) if error.kind() != io::ErrorKind::NotFound => Err(error),
        _ => by_short_path(path, UnixListener::bind),
    }
}

pub fn connect(path: &Path) -> io::Result<UnixStream> {
    by_short_path(path, UnixStream::connect)
}

/// As the stream's own method. macOS refuses that once the other side has closed, although what
/// it sent can still be read, and no read waits.
pub fn set_read_timeout(stream: &UnixStream, timeout: Option<Duration>) -> io::Result<()> {
    match stream.set_read_timeout(timeout) {
        Err(error) if error.raw_os_error() == Some(libc::EINVAL) => Ok(()),
        result => result,
    }
}
