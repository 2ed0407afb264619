//! Where a path really leads, and which links it takes to get there.

use std::fs::DirBuilder;
use std::io;
use std::os::unix::fs::DirBuilderExt;
use std::path::{Component, Path, PathBuf};

/// As many links as the kernel follows.
const MAX_LINKS: usize = 40;

pub struct ResolvedPath {
    /// The resolved path, which need not exist.
    pub end: PathBuf,
    /// The links on the way. Replacing one would make the path lead elsewhere.
    pub links: Vec<PathBuf>,
}

pub fn resolve_links(path: &Path) -> ResolvedPath {
    let mut resolved = ResolvedPath { end: PathBuf::from("/"), links: Vec::new() };
    resolved.follow(&std::path::absolute(path).unwrap_or_else(|_| path.to_owned()));
    resolved
}

impl ResolvedPath {
    fn follow(&mut self, path: &Path) {
        for part in path.components() {
            match part {
                Component::CurDir => {}
                Component::ParentDir => drop(self.end.pop()),
                _ => self.end.push(part),
            }
            if self.links.len() < MAX_LINKS
                && let Ok(target) = self.end.read_link()
            {
                self.links.push(self.end.clone());
                self.end.pop();
                self.follow(&target);
            }
        }
    }
}

/// Makes an empty folder where there is nothing, since a mount needs a mount point.
pub fn create_placeholder(path: &Path, mode: u32) -> io::Result<()> {
    if path.symlink_metadata().is_ok() {
        return Ok(());
    }
    DirBuilder::new().recursive(true).mode(mode).create(path)
}

/// Whether an error says that the user, and so the agent, can't create a path at all.
pub fn is_denied(error: &io::Error) -> bool {
    matches!(error.kind(), io::ErrorKind::PermissionDenied | io::ErrorKind::ReadOnlyFilesystem)
}
