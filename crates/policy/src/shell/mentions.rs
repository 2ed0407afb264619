//! Finds paths and words in text that the gate can't follow, such as Python.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use super::tokens::{names, split};
use super::walker::Walker;
use crate::floor;
use crate::paths::{MAX_PATH, Resolver, normalize};
use crate::run::RunInfo;
use crate::step::{Access, FileAccess, ResolvedPath};
use crate::words::in_list;

/// How many of a text's tokens are looked up on disk. The names of protected paths always count.
const MAX_LOOKUPS: usize = 300;
const REMOVING: &str =
    "rm mv rmtree rmSync removeSync rm_rf rm_r remove_tree rename renameSync move";

/// Returns an access for each path that appears in a text.
pub(crate) fn mentions(
    text: &str,
    cwd: &Path,
    run: &RunInfo,
    paths: &mut Resolver<'_>,
) -> Vec<FileAccess> {
    let protected = floor::protected_paths(run, paths);
    let text = text.replace("$HOME", "~").replace("${HOME}", "~");
    let mut seen = HashSet::new();
    let mut accesses = Vec::new();
    for token in split(&text).filter(|token| token.len() <= MAX_PATH && *token != "/") {
        let path = || {
            token
                .strip_prefix('~')
                .map_or_else(|| cwd.join(token), |rest| run.home.join(rest.trim_start_matches('/')))
        };
        if seen.len() < MAX_LOOKUPS && !paths.exhausted() && seen.insert(token) {
            let file = FileAccess::at(Access::Mention, &path(), paths);
            let exists = file.path.as_ref().is_some_and(|path| paths.exists(&path.real));
            accesses.extend((exists || token.contains('/')).then_some(file));
        }
        if token.contains("loopkeep") && accesses.len() <= MAX_LOOKUPS {
            let path = normalize(&path());
            accesses.extend(protected.iter().find(|item| path.starts_with(item)).map(mention_of));
        }
    }
    // A path with a space in it falls apart into tokens.
    let spelled_out = |item: &&PathBuf| {
        item.to_str().is_some_and(|item| text.contains(item) && !run.workdir.starts_with(item))
    };
    accesses.extend(protected.iter().filter(spelled_out).map(mention_of));
    accesses
}

fn mention_of(path: impl Into<PathBuf>) -> FileAccess {
    let path = path.into();
    let path = Some(ResolvedPath { real: path.clone(), written: path });
    FileAccess { access: Access::Mention, path }
}

impl Walker<'_, '_> {
    pub fn mentions_in(&mut self, text: &str) -> Vec<FileAccess> {
        let cwds: Vec<_> = self.visited.iter().flatten().cloned().collect();
        let mut accesses = Vec::new();
        for (index, cwd) in cwds.iter().enumerate() {
            // The first folder is searched even without fuel, so that a very long line is checked.
            if self.spend_on(text) || index == 0 {
                accesses.extend(mentions(text, cwd, self.run, self.paths));
            }
        }
        self.spend(accesses.len());
        accesses
    }

    /// Finds the paths in code, including protected ones that it joins from pieces or whose parent
    /// it removes.
    pub fn mentions_in_code(&mut self, code: &str) -> Vec<FileAccess> {
        let mut accesses = self.mentions_in(code);
        let names = names(code);
        let protected = self.protected_paths();
        if names.iter().any(|name| in_list(name, REMOVING)) {
            for file in &mut accesses {
                let contains_protected =
                    |path: &ResolvedPath| protected.iter().any(|item| item.starts_with(&path.real));
                if file.path.as_ref().is_some_and(contains_protected) {
                    file.access = Access::WriteTree;
                }
            }
        }
        let has_name_of = |path: &Path| {
            let name = path.file_name().unwrap_or_default().to_string_lossy();
            self::names(&name).iter().all(|piece| piece.is_empty() || names.contains(piece))
        };
        let stands_for = |folder: &Path| {
            ["XDG_CONFIG_HOME", "XDG_STATE_HOME"].iter().any(|name| {
                names.contains(name)
                    && self.run.env.get(name).is_none_or(|set| Path::new(set) == folder)
                    && folder != self.run.root
            })
        };
        let joined = |item: &&PathBuf| {
            has_name_of(item)
                && item.parent().is_some_and(|parent| has_name_of(parent) || stands_for(parent))
        };
        accesses.extend(protected.iter().filter(joined).map(mention_of));
        accesses
    }
}
