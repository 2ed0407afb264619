//! Where a path really leads, and which links it takes to get there.

use std::fs::DirBuilder;
use std::io;
use std::os::unix::fs::DirBuilderExt;
use std::path::{Component, Path, PathBuf};

/// As many links as the kernel follows.
const MOST_LINKS: usize = 40;

pub struct Route {
    /// Has no link in it, and need not exist.
    pub end: PathBuf,
    /// Whoever could replace one of these could make the path lead elsewhere.
    pub links: Vec<PathBuf>,
}

pub fn route(path: &Path) -> Route {
    let mut route = Route { end: PathBuf::from("/"), links: Vec::new() };
    route.follow(&std::path::absolute(path).unwrap_or_else(|_| path.to_owned()));
    route
}

impl Route {
    fn follow(&mut self, path: &Path) {
        for part in path.components() {
            match part {
                Component::CurDir => {}
                Component::ParentDir => drop(self.end.pop()),
                _ => self.end.push(part),
            }
            if self.links.len() < MOST_LINKS
                && let Ok(target) = self.end.read_link()
            {
                self.links.push(self.end.clone());
                self.end.pop();
                self.follow(&target);
            }
        }
    }
}

/// Makes an empty folder where there is nothing, since a mount needs something to stand on.
pub fn hold_place(path: &Path, mode: u32) -> io::Result<()> {
    if path.symlink_metadata().is_ok() {
        return Ok(());
    }
    DirBuilder::new().recursive(true).mode(mode).create(path)
}

/// Whether an error says that the user, and so the agent, can't create a path at all.
pub fn is_beyond_the_user(error: &io::Error) -> bool {
    matches!(error.kind(), io::ErrorKind::PermissionDenied | io::ErrorKind::ReadOnlyFilesystem)
}
