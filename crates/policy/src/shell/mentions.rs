//! Finds paths and words in text that the gate can't follow, such as Python.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use super::walk::Walk;
use crate::floor;
use crate::paths::{MAX_PATH, Paths, tidy};
use crate::site::Site;
use crate::step::{Access, Place, Touch, among};

/// How many of a text's tokens are looked up on disk. The names of protected paths always count.
const MAX_LOOKUPS: usize = 300;
const REMOVING: &str =
    "rm mv rmtree rmSync removeSync rm_rf rm_r remove_tree rename renameSync move";

fn split(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| !c.is_alphanumeric() && !"_-./~".contains(c))
        .filter(|token| !token.is_empty())
}

pub(super) fn tokens(text: &str) -> Vec<String> {
    split(text).map(str::to_owned).collect()
}

/// The identifiers and path components in a text.
pub(super) fn names(text: &str) -> HashSet<&str> {
    split(text).flat_map(|token| token.split(['/', '.'])).collect()
}

/// The paths that a text spells out.
pub(crate) fn mentions(text: &str, cwd: &Path, site: &Site, paths: &mut Paths<'_>) -> Vec<Touch> {
    let protected = floor::protected(site, paths);
    let text = text.replace("$HOME", "~").replace("${HOME}", "~");
    let mut seen = HashSet::new();
    let mut touches = Vec::new();
    for token in split(&text).filter(|token| token.len() <= MAX_PATH && *token != "/") {
        let path = || {
            token.strip_prefix('~').map_or_else(
                || cwd.join(token),
                |rest| site.home.join(rest.trim_start_matches('/')),
            )
        };
        if seen.len() < MAX_LOOKUPS && !paths.is_spent() && seen.insert(token) {
            let touch = Touch::at(Access::Name, &path(), paths);
            let exists = touch.place.as_ref().is_some_and(|place| paths.exists(&place.real));
            touches.extend((exists || token.contains('/')).then_some(touch));
        }
        if token.contains("loopkeep") && touches.len() <= MAX_LOOKUPS {
            let path = tidy(&path());
            touches.extend(
                protected.iter().find(|kept| path.starts_with(kept)).map(|kept| naming(kept)),
            );
        }
    }
    // A path with a space in it falls apart into tokens.
    let spelled_out = |kept: &&PathBuf| {
        kept.to_str().is_some_and(|kept| text.contains(kept) && !site.workdir.starts_with(kept))
    };
    touches.extend(protected.iter().filter(spelled_out).map(|kept| naming(kept)));
    touches
}

fn naming(path: &Path) -> Touch {
    Touch {
        access: Access::Name,
        place: Some(Place { real: path.to_owned(), spelled: path.to_owned() }),
    }
}

impl Walk<'_, '_> {
    pub fn mentions_in(&mut self, text: &str) -> Vec<Touch> {
        let cwds: Vec<_> = self.visited.iter().flatten().cloned().collect();
        let mut touches = Vec::new();
        for (index, cwd) in cwds.iter().enumerate() {
            // The first folder is always looked at, as the last resort of a line that is too long.
            if self.spend_on(text) || index == 0 {
                touches.extend(mentions(text, cwd, self.site, self.paths));
            }
        }
        self.spend(touches.len());
        touches
    }

    /// As `mentions_in`, for code, which can also join a path from pieces or remove a parent.
    pub fn mentions_in_code(&mut self, code: &str) -> Vec<Touch> {
        let mut touches = self.mentions_in(code);
        let names = names(code);
        let protected = self.protected();
        if names.iter().any(|name| among(name, REMOVING)) {
            for touch in &mut touches {
                let holds =
                    |place: &Place| protected.iter().any(|kept| kept.starts_with(&place.real));
                if touch.place.as_ref().is_some_and(holds) {
                    touch.access = Access::Tree;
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
                    && self.site.env.get(name).is_none_or(|set| Path::new(set) == folder)
                    && folder != self.site.root
            })
        };
        let joined = |kept: &&PathBuf| {
            has_name_of(kept)
                && kept.parent().is_some_and(|parent| has_name_of(parent) || stands_for(parent))
        };
        touches.extend(protected.iter().filter(joined).map(|kept| naming(kept)));
        touches
    }
}
