//! Finds out which file a path means, through `..`, symbolic links and wildcards.

use std::collections::HashMap;
use std::ffi::OsString;
use std::path::{Component, Path, PathBuf};

use globset::{GlobBuilder, GlobSet};

/// The file system queries that judging a call needs.
pub trait Disk {
    /// Returns the kind of file at a path, without following a final link.
    fn entry(&self, path: &Path) -> FileKind;
    /// Returns at most `limit` names in a folder, or none if it can't be listed.
    fn list(&self, folder: &Path, limit: usize) -> Vec<OsString>;
    /// Returns a small file's text.
    fn read(&self, file: &Path) -> Option<String>;
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum FileKind {
    Missing,
    File,
    Folder,
    Link(PathBuf),
}

/// The kernel refuses a path with more links or bytes than these limits.
const MAX_LINKS: usize = 40;
pub(crate) const MAX_PATH: usize = 4096;
/// How many names the wildcards of one call may look at.
const MAX_LISTED: usize = 20_000;
/// How many path components one call may look up before its paths count as unknown.
const MAX_LOOKUPS: usize = 200_000;
/// Compiling a wildcard takes about as long as looking at this many names.
const COMPILE_COST: usize = 100;

/// Resolves the paths of one call, with a cache that includes the links that the call would create.
pub(crate) struct Resolver<'a> {
    disk: &'a dyn Disk,
    seen: HashMap<OsString, FileKind>,
    names_left: usize,
    lookups: usize,
}

impl<'a> Resolver<'a> {
    pub fn new(disk: &'a dyn Disk) -> Self {
        Self { disk, seen: HashMap::new(), names_left: MAX_LISTED, lookups: 0 }
    }

    pub fn exhausted(&self) -> bool {
        self.lookups > MAX_LOOKUPS
    }

    pub fn entry(&mut self, path: &Path) -> FileKind {
        self.lookups += 1 + path.as_os_str().len() / 128;
        if let Some(entry) = self.seen.get(path.as_os_str()) {
            return entry.clone();
        }
        let entry = self.disk.entry(path);
        self.assume(path, entry.clone());
        entry
    }

    pub fn assume(&mut self, path: &Path, entry: FileKind) {
        self.seen.insert(path.into(), entry);
    }

    pub fn exists(&mut self, path: &Path) -> bool {
        self.entry(path) != FileKind::Missing
    }

    pub fn read(&mut self, file: &Path) -> Option<String> {
        let text = self.disk.read(file)?;
        self.lookups += text.len() / 128;
        Some(text)
    }

    pub fn is_folder(&mut self, path: &Path) -> bool {
        let real = self.resolve(path);
        self.entry(&real) == FileKind::Folder
    }

    /// Follows every link in an absolute path. The part that does not exist stays as it is.
    pub fn resolve(&mut self, path: &Path) -> PathBuf {
        let mut real = PathBuf::new();
        self.follow(&mut real, path, &mut 0);
        real
    }

    fn follow(&mut self, real: &mut PathBuf, path: &Path, links: &mut usize) {
        for component in path.components() {
            push_component(real, component);
            if matches!(component, Component::Normal(_))
                && *links < MAX_LINKS
                && let FileKind::Link(target) = self.entry(real)
            {
                *links += 1;
                real.pop();
                self.follow(real, &target, links);
            }
        }
    }

    /// Follows every link in a path but a final one, as `rm` does.
    pub fn resolve_parent(&mut self, path: &Path) -> PathBuf {
        match (path.parent(), path.file_name()) {
            (Some(parent), Some(name)) => self.resolve(parent).join(name),
            _ => self.resolve(path),
        }
    }

    /// Returns the names in a folder, or `None` once the call has listed too many.
    pub fn list(&mut self, folder: &Path) -> Option<Vec<OsString>> {
        let real = self.resolve(folder);
        let names = self.disk.list(&real, self.names_left);
        self.spend(names.len() + 1).then_some(names)
    }

    fn spend(&mut self, names: usize) -> bool {
        self.names_left = self.names_left.saturating_sub(names);
        self.names_left > 0
    }

    /// Compiles a wildcard for one name. Returns `None` if it is malformed or over the limit.
    pub fn wildcard(&mut self, pattern: &str) -> Option<GlobSet> {
        if !self.spend(COMPILE_COST + pattern.len()) {
            return None;
        }
        let pattern = pattern.replace(['{', '}'], "?");
        let glob = GlobBuilder::new(&pattern).allow_unclosed_class(true).build().ok()?;
        GlobSet::new([glob]).ok()
    }

    /// Expands a glob as the shell would. `hidden` lets a wildcard match a leading dot.
    pub fn glob(&mut self, cwd: &Path, pattern: &str, hidden: bool) -> Option<Vec<PathBuf>> {
        let mut found = vec![if pattern.starts_with('/') { "/".into() } else { cwd.to_owned() }];
        for part in pattern.split('/').filter(|part| !part.is_empty()) {
            if !part.contains(['*', '?', '[']) {
                found.iter_mut().for_each(|path| path.push(part));
                self.spend(found.len()).then_some(())?;
                continue;
            }
            let wildcard = self.wildcard(part)?;
            let shown = |name: &OsString| {
                hidden || part.starts_with('.') || !name.as_encoded_bytes().starts_with(b".")
            };
            let mut next = if part == "**" { found.clone() } else { Vec::new() };
            for folder in &found {
                let names = self.list(folder)?.into_iter();
                let names =
                    names.filter(|name| name == part || shown(name) && wildcard.is_match(name));
                next.extend(names.map(|name| folder.join(name)));
            }
            found = next;
        }
        Some(found)
    }
}

fn push_component(path: &mut PathBuf, component: Component<'_>) {
    match component {
        Component::CurDir => {}
        Component::ParentDir => drop(path.pop()),
        other => path.push(other),
    }
}

/// Removes `.` and `..` from a path, without looking at the disk.
pub(crate) fn normalize(path: &Path) -> PathBuf {
    let mut normalized = PathBuf::new();
    path.components().for_each(|component| push_component(&mut normalized, component));
    normalized
}

#[cfg(test)]
pub(crate) struct EmptyDisk;

#[cfg(test)]
impl Disk for EmptyDisk {
    fn entry(&self, _: &Path) -> FileKind {
        FileKind::Missing
    }

    fn list(&self, _: &Path, _: usize) -> Vec<OsString> {
        Vec::new()
    }

    fn read(&self, _: &Path) -> Option<String> {
        None
    }
}
