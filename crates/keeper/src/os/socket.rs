//! Unix sockets at paths of any length.
//!
//! An address holds 108 bytes, so the socket is named through a descriptor of its folder.

use std::fs::File;
use std::io;
use std::os::fd::AsRawFd;
use std::os::unix::net::{UnixListener, UnixStream};
use std::path::{Path, PathBuf};

fn through_folder<T>(path: &Path, act: impl FnOnce(PathBuf) -> io::Result<T>) -> io::Result<T> {
    let (folder, name) = path.parent().zip(path.file_name()).ok_or(io::ErrorKind::InvalidInput)?;
    let folder = File::open(folder)?;
    act(Path::new(&format!("/proc/self/fd/{}", folder.as_raw_fd())).join(name))
}

/// Listens at `path`. It replaces an earlier listener's socket, so the caller must hold the lock.
pub fn listen(path: &Path) -> io::Result<UnixListener> {
    match std::fs::remove_file(path) {
        Err(error) if error.kind() != io::ErrorKind::NotFound => Err(error),
        _ => through_folder(path, UnixListener::bind),
    }
}

pub fn connect(path: &Path) -> io::Result<UnixStream> {
    through_folder(path, UnixStream::connect)
}
