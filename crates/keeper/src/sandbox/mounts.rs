//! Turning walls into bubblewrap's mounts, for the file system as it is now.
//!
//! The deepest wall decides for a path, whatever the order in which the walls were listed.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsString;
use std::io;
use std::path::{Path, PathBuf};

use baton_core::launch::SandboxSpec;
use rustix::fs::Access;

use super::paths::{hold_place, is_beyond_the_user, route};

/// Of two on one path, the later kind wins.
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
    /// The read-only mounts, and the links that lead to any wall.
    pub seals: Vec<PathBuf>,
}

impl Mounts {
    pub fn of(walls: &SandboxSpec) -> Self {
        let (kinds, links) = resolve(walls);
        let read_only: Vec<PathBuf> = walls.read_only.iter().map(|path| route(path).end).collect();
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
            let is_read_only = read_only.iter().any(|wall| path.starts_with(wall));
            if *kind == Kind::Hidden && is_read_only && path.is_dir() {
                mounts.push("--remount-ro", &[path]);
            }
        }
        mounts.seals.extend(links);
        mounts
    }

    fn push(&mut self, option: &str, paths: &[&Path]) {
        self.args.push(option.into());
        self.args.extend(paths.iter().map(Into::into));
    }

    /// A mount point can't be renamed, so each folder above a wall becomes one. The topmost is then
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

    /// Whether there is something to mount on. A wall that should stand but can't is passed on,
    /// for bubblewrap to refuse.
    fn mount(&mut self, path: &Path, kind: &Kind) -> bool {
        let mode = if *kind == Kind::Hidden { 0o700 } else { 0o777 };
        let excused = |error: io::Error| *kind == Kind::Writable || is_beyond_the_user(&error);
        if hold_place(path, mode).is_err_and(excused) {
            return false;
        }
        match kind {
            Kind::Writable => self.push("--bind", &[path, path]),
            Kind::Replaced(with) => {
                let _ = hold_place(with, 0o700);
                self.push("--bind", &[with, path]);
            }
            Kind::ReadOnly => {
                self.push("--ro-bind", &[path, path]);
                self.seals.push(path.to_owned());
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

/// Each wall where it really stands, parents first, and the links on the way to those that guard.
fn resolve(walls: &SandboxSpec) -> (BTreeMap<PathBuf, Kind>, BTreeSet<PathBuf>) {
    let lists = [
        (&walls.writable, Kind::Writable),
        (&walls.read_only, Kind::ReadOnly),
        (&walls.visible, Kind::Visible),
        (&walls.hidden, Kind::Hidden),
    ];
    let plain = lists.iter().flat_map(|(paths, kind)| paths.iter().map(|p| (p, kind.clone())));
    let replaced = walls.replaced.iter().map(|r| (&r.target, Kind::Replaced(route(&r.with).end)));
    let mut routes = Vec::new();
    let mut links = BTreeSet::new();
    for (path, kind) in plain.chain(replaced) {
        let route = route(path);
        if kind >= Kind::ReadOnly {
            links.extend(route.links);
        }
        routes.push((route.end, kind));
    }
    routes.sort();
    (routes.into_iter().collect(), links)
}
