//! Carries the run's changes to a list of sources and libraries over to the person's version of it.

use std::collections::BTreeSet;

use similar::{Algorithm, capture_diff_slices};

use crate::paths::{extension, is_in, stem};
use crate::roles::is_test_code;
use crate::tree::Files;

pub struct BuildInputs<'a> {
    pub person: &'a Files<'a>,
    pub run: &'a Files<'a>,
    /// The files that the run added and that are left out of the person's tests.
    pub removed: &'a BTreeSet<String>,
}

impl BuildInputs<'_> {
    /// Whether a word names a file that is left out, or an object built from one.
    pub fn is_removed(&self, word: &str) -> bool {
        let is_object = extension(word) == "o";
        let word = word.trim_matches('"');
        let is_named = |path: &str| {
            let tail = word.rsplit_once("}/").map_or(word, |(_, tail)| tail);
            path == tail
                || path.ends_with(&format!("/{tail}"))
                || is_object && stem(path) == stem(word)
        };
        self.removed.iter().any(|path| is_named(path))
    }

    /// Whether a word only adds a source, a library or a search path to a build.
    pub fn is_input(&self, word: &str) -> bool {
        let flag = pattern!(r"^(-[lLI][\w./+-]+|-pthread|-fPIC|-std=[\w+]+|-D_\w+_SOURCE(=\w+)?)$");
        flag.is_match(word) || is_source(word) && !self.is_removed(word)
    }

    /// Whether a word names a source, other than a test, that the run deleted or renamed.
    fn is_gone(&self, word: &str) -> bool {
        let is_named = |path: &&str| {
            stem(path) == stem(word)
                && is_source(path)
                && is_in(extension(word), &format!("o {}", extension(path)))
        };
        let is_deleted = |path: &str| !self.run.has(path) && !is_test_code(path, self.person);
        is_source(word) && self.person.paths().filter(is_named).any(is_deleted)
    }

    /// The person's words, without the sources that are gone and with the additions that `accept` allows.
    pub fn merge<'w>(
        &self,
        person: &[&'w str],
        run: &[&'w str],
        accept: impl Fn(&str) -> bool,
    ) -> Vec<&'w str> {
        let mut merged = Vec::new();
        for operation in capture_diff_slices(Algorithm::Myers, person, run) {
            let (old, new) = (&person[operation.old_range()], &run[operation.new_range()]);
            merged.extend(old.iter().filter(|word| run.contains(word) || !self.is_gone(word)));
            merged.extend(new.iter().filter(|word| !person.contains(word) && accept(word)));
        }
        merged
    }
}

fn is_source(word: &str) -> bool {
    pattern!(r#"^"?(\$[({]\w+[)}]|[\w./+-])+\.(c|cc|cpp|cxx|h|hh|hpp|s|S|m|o|a|java|go|rs|f90)"?$"#)
        .is_match(word)
}
