//! A `PATH` on which only the scene decides whether an engine, tmux or bubblewrap can be found.

use std::fs;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::os::unix::fs::symlink;
use std::path::PathBuf;

use crate::tools::{self, SYSTEM_FOLDERS};

/// Found through the scene's own `bin` folder or not at all.
const WITHHELD: [&str; 11] = [
    "claude",
    "codex",
    "lk",
    "memprove",
    "git",
    "tmux",
    "zellij",
    "bwrap",
    "direnv",
    "mise",
    "systemd-inhibit",
];

/// A folder of links to the system's other programs. It has a thousand entries, so scenes share it
/// for as long as the system's folders do not change.
pub(super) fn system_programs() -> PathBuf {
    let mut hasher = DefaultHasher::new();
    let changed = SYSTEM_FOLDERS.map(|folder| fs::metadata(folder).and_then(|m| m.modified()).ok());
    (WITHHELD, changed).hash(&mut hasher);
    let cache = tools::binaries().join("scene-path");
    let folder = cache.join(format!("{:016x}", hasher.finish()));
    if !folder.exists() {
        fs::create_dir_all(&cache).expect("the target folder is writable");
        let draft = tempfile::tempdir_in(&cache).expect("the target folder is writable");
        let programs = SYSTEM_FOLDERS.iter().flat_map(fs::read_dir).flatten().flatten();
        for program in programs.filter(|p| !WITHHELD.iter().any(|name| p.file_name() == *name)) {
            // Of two programs with one name the first stays, as on a PATH.
            let _ = symlink(program.path(), draft.path().join(program.file_name()));
        }
        let placed = fs::rename(draft.path(), &folder);
        assert!(folder.exists(), "could not create {}: {placed:?}", folder.display());
    }
    folder
}
