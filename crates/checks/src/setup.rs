//! Whether a change calls for running `setup` again.

use crate::paths::{is_in, is_within, name};
use crate::reach::follow;
use crate::roles::lists_dependencies;
use crate::tree::{Files, Tree};

/// Whether any changed file lists dependencies, or is one that the `setup` line runs or names.
pub fn setup_depends_on(setup: &str, tree: &dyn Tree, changed: &[String]) -> bool {
    const NAMES: &str =
        ".gitmodules .worktreeinclude .tool-versions .python-version .nvmrc .npmrc .ruby-version";
    let files = Files::new(tree);
    let reach = follow(setup, &files, &files);
    changed.iter().any(|path| {
        lists_dependencies(path)
            || is_in(name(path), NAMES)
            || reach.named.iter().any(|named| is_within(path, named))
    })
}
