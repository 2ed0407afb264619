//! Making a path that leaves a worktree by `..` lead where it does from the checkout.
//!
//! Each folder above the worktree, up to the project's own folder among the worktrees, stands for
//! the one as far above the checkout, and has a link to each of its entries.

use std::ffi::OsStr;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::{fs, io};

use baton_config::Home;
use baton_core::run::Spec;

const MAX_LEVELS: usize = 4;
/// How many entries of one folder get a link. Folders come first.
const MAX_LINKS: usize = 5_000;
/// The start of the names of worktrees and their copies.
const OWN_PREFIX: &str = "run_";

/// Tools search upwards for these, and would take the worktree for a part of what they describe,
/// or refuse them for being in another place.
const NEVER_LINKED: [&str; 13] = [
    ".config",
    ".git",
    ".hg",
    ".jj",
    ".loopkeep",
    ".mise",
    "Cargo.toml",
    "go.work",
    "package.json",
    "pnpm-workspace.yaml",
    "pyproject.toml",
    "settings.gradle",
    "settings.gradle.kts",
];

/// The folders between the project's folder among the worktrees and a worktree of `checkout`.
/// They reach up to the first folder that holds the home.
pub fn nesting(home: &Home, checkout: &Path) -> PathBuf {
    let user = home.user.canonicalize().unwrap_or_else(|_| home.user.clone());
    let above = checkout.ancestors().skip(1).take_while(|folder| !user.starts_with(folder));
    let names: Vec<_> = above.take(MAX_LEVELS - 1).filter_map(Path::file_name).collect();
    names.into_iter().rev().collect()
}

/// Each folder above the run's worktree with the one that it stands for, the nearest first.
pub(crate) fn levels<'a>(home: &Home, spec: &'a Spec) -> Vec<(&'a Path, &'a Path)> {
    let (Some(worktree), Ok(all)) = (&spec.worktree, home.worktrees.canonicalize()) else {
        return Vec::new();
    };
    let own = spec.workdir.ancestors().skip(1).take_while(|it| it.starts_with(&all) && *it != all);
    own.zip(worktree.checkout.ancestors().skip(1)).collect()
}

/// Brings the links up to date. Other runs of the project may be doing the same.
pub(crate) fn refresh(home: &Home, spec: &Spec) -> io::Result<()> {
    let user = home.user.canonicalize().unwrap_or_else(|_| home.user.clone());
    for (folder, original) in levels(home, spec) {
        remove_links(folder, |target| target.symlink_metadata().is_err());
        let mut entries: Vec<_> = original.read_dir().into_iter().flatten().flatten().collect();
        entries.retain(|entry| is_linked(&entry.file_name(), original == user));
        entries.sort_by_key(|entry| !entry.file_type().is_ok_and(|kind| kind.is_dir()));
        for entry in entries.iter().take(MAX_LINKS) {
            match symlink(entry.path(), folder.join(entry.file_name())) {
                Err(error) if error.kind() == io::ErrorKind::AlreadyExists => {}
                made => made?,
            }
        }
    }
    Ok(())
}

/// Removes the links above a worktree that is gone, unless another worktree needs them.
pub fn remove_unused(home: &Home, spec: &Spec) {
    let levels = levels(home, spec);
    let mut beside = levels.iter().take(1).flat_map(|(it, _)| it.read_dir()).flatten().flatten();
    if !beside.any(|entry| entry.file_name().to_string_lossy().starts_with(OWN_PREFIX)) {
        levels.iter().for_each(|(folder, _)| remove_links(folder, |_| true));
    }
}

fn is_linked(name: &OsStr, is_in_home: bool) -> bool {
    let name = name.to_string_lossy();
    let is_mise_config = name.trim_start_matches('.').starts_with("mise.");
    // In another folder, the person's own settings would pass for a project's.
    let is_personal = is_in_home && name.starts_with('.');
    !(is_mise_config
        || is_personal
        || name.starts_with(OWN_PREFIX)
        || NEVER_LINKED.contains(&&*name))
}

fn remove_links(folder: &Path, is_needless: impl Fn(&Path) -> bool) {
    for entry in folder.read_dir().into_iter().flatten().flatten() {
        if entry.path().read_link().is_ok_and(|target| is_needless(&target)) {
            // A link that stays does no harm.
            let _ = fs::remove_file(entry.path());
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_nesting_ends_at_a_folder_that_holds_the_home() {
        let user = PathBuf::from("/no/me");
        let home =
            Home { config: user.clone(), state: user.clone(), worktrees: user.clone(), user };
        for (checkout, expected) in [
            ("/no/me/shop", ""),
            ("/no/me/src/team/shop", "src/team"),
            ("/no/me/a/b/c/d/shop", "b/c/d"),
            ("/srv/shop", "srv"),
            ("/shop", ""),
            ("/no/me", ""),
        ] {
            assert_eq!(nesting(&home, checkout.as_ref()), Path::new(expected), "{checkout}");
        }
    }
}
