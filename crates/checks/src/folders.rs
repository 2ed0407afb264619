//! The folders that a check needs, and those that it makes.

use std::collections::BTreeSet;

use crate::paths::{ancestors, is_within};
use crate::reach::follow;
use crate::tree::{Files, Tree};

/// Folders relative to the root, with no `/` at the end.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct FolderUse {
    /// Those that the check enters, or runs a program from.
    pub needed: Vec<String>,
    /// Those that the check makes or writes to, with their parents and the needed folders in them.
    pub made: Vec<String>,
}

pub fn folder_use(check: &str, tree: &dyn Tree) -> FolderUse {
    let files = Files::new(tree);
    let reach = follow(check, &files, &files);
    let needed: Vec<_> = reach.needed_folders.into_iter().filter(|it| !it.is_empty()).collect();
    let mut made = BTreeSet::new();
    for folder in reach.made_folders.iter().filter(|folder| !folder.is_empty()) {
        let inside = needed.iter().map(String::as_str).filter(|it| is_within(it, folder));
        made.extend(ancestors(folder).chain([folder.as_str()]).chain(inside).map(str::to_owned));
    }
    FolderUse { needed, made: made.into_iter().collect() }
}
