//! Turning a sandbox spec into bubblewrap's mounts, for the file system as it is now.
//!
//! The deepest entry of the spec decides for a path, whatever the order of the entries.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsString;
use std::io;
use std::path::{Path, PathBuf};

use baton_core::launch::{Cover, SandboxSpec};
use rustix::fs::Access;

use super::paths::{create_placeholder, is_denied, resolve_links};

/// How a path is mounted. Of two kinds for one path, the later one wins.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Kind {
    Writable,
    Replaced(PathBuf),
    ReadOnly,
    Visible,
    Hidden,
}

#[derive(Default)]
pub struct Mounts {
    pub args: Vec<OsString>,
    /// The read-only mounts, and the links that lead to any restricted path.
    pub read_only_paths: Vec<PathBuf>,
}

impl Mounts {
    pub fn of(spec: &SandboxSpec) -> Self {
        let (kinds, links) = resolve(spec);
        let read_only: Vec<PathBuf> =
            spec.read_only.iter().map(|path| resolve_links(path).end).collect();
        let mut mounts = Self::default();
        let guarded = kinds.iter().filter(|(_, kind)| **kind >= Kind::ReadOnly);
        mounts.pin_ancestors(guarded.map(|(path, _)| path).chain(&links));

        let mut made: BTreeMap<&Path, &Kind> = BTreeMap::new();
        for (path, kind) in &kinds {
            let around = path.ancestors().find_map(|ancestor| made.get(ancestor).copied());
            let needless = matches!(
                (around.unwrap_or(&Kind::Writable), kind),
                (Kind::Writable, Kind::Writable | Kind::Visible)
                    | (Kind::ReadOnly | Kind::Visible | Kind::Hidden, Kind::ReadOnly)
                    | (Kind::Hidden, Kind::Hidden)
            );
            if !needless && mounts.mount(path, kind) {
                made.insert(path, kind);
            }
        }
        for (path, kind) in made {
            let is_read_only = read_only.iter().any(|entry| path.starts_with(entry));
            if *kind == Kind::Hidden && is_read_only && path.is_dir() {
                mounts.push("--remount-ro", &[path]);
            }
        }
        for Cover { folder, with, original, writable } in &spec.covered {
            original.iter().for_each(|original| mounts.push("--ro-bind", &[folder, original]));
            mounts.push("--ro-bind", &[with, folder]);
            writable.iter().for_each(|path| mounts.push("--bind", &[path, path]));
        }
        mounts.read_only_paths.extend(links);
        mounts
    }

    fn push(&mut self, option: &str, paths: &[&Path]) {
        self.args.push(option.into());
        self.args.extend(paths.iter().map(Into::into));
    }

    /// A mount point can't be renamed, so each folder above a restricted path becomes one.
    /// The topmost is then
    /// mounted again over the others, or a rename or hard link across them would fail.
    fn pin_ancestors<'a>(&mut self, paths: impl Iterator<Item = &'a PathBuf>) {
        let can_be_renamed = |folder: &&Path| {
            let in_writable = |parent| rustix::fs::access(parent, Access::WRITE_OK).is_ok();
            folder.is_dir() && folder.parent().is_some_and(in_writable)
        };
        let above: BTreeSet<&Path> = paths.flat_map(|path| path.ancestors().skip(1)).collect();
        let pinned: BTreeSet<&Path> = above.into_iter().filter(can_be_renamed).collect();
        let topmost = pinned.iter().filter(|p| !p.ancestors().skip(1).any(|a| pinned.contains(a)));
        for folder in pinned.iter().chain(topmost) {
            self.push("--dev-bind", &[folder, folder]);
        }
    }

    /// Adds a mount, and returns false if it was skipped for lack of a mount point. A restriction
    /// that is needed and can't be mounted is still added, so that bubblewrap fails.
    fn mount(&mut self, path: &Path, kind: &Kind) -> bool {
        let mode = if *kind == Kind::Hidden { 0o700 } else { 0o777 };
        let is_optional = |error: io::Error| *kind == Kind::Writable || is_denied(&error);
        if create_placeholder(path, mode).is_err_and(is_optional) {
            return false;
        }
        match kind {
            Kind::Writable => self.push("--bind", &[path, path]),
            Kind::Replaced(with) => {
                let _ = create_placeholder(with, 0o700);
                self.push("--bind", &[with, path]);
            }
            Kind::ReadOnly => {
                self.push("--ro-bind", &[path, path]);
                self.read_only_paths.push(path.to_owned());
            }
            Kind::Visible => self.push("--ro-bind", &[path, path]),
            Kind::Hidden if path.is_dir() => {
                self.args.extend(["--perms", "0700"].map(Into::into));
                self.push("--tmpfs", &[path]);
            }
            Kind::Hidden => self.push("--ro-bind", &[Path::new("/dev/null"), path]),
        }
        true
    }
}

/// The spec's paths with links resolved, parents first, and the links that lead to restricted ones.
fn resolve(spec: &SandboxSpec) -> (BTreeMap<PathBuf, Kind>, BTreeSet<PathBuf>) {
    let lists = [
        (&spec.writable, Kind::Writable),
        (&spec.read_only, Kind::ReadOnly),
        (&spec.visible, Kind::Visible),
        (&spec.hidden, Kind::Hidden),
    ];
    let plain = lists.iter().flat_map(|(paths, kind)| paths.iter().map(|p| (p, kind.clone())));
    let replaced =
        spec.replaced.iter().map(|r| (&r.target, Kind::Replaced(resolve_links(&r.with).end)));
    let mut resolved = Vec::new();
    let mut links = BTreeSet::new();
    for (path, kind) in plain.chain(replaced) {
        let found = resolve_links(path);
        if kind >= Kind::ReadOnly {
            links.extend(found.links);
        }
        resolved.push((found.end, kind));
    }
    resolved.sort();
    (resolved.into_iter().collect(), links)
}
