//! Tests that live inside source files, and moving them from one version of a file to another.

mod blocks;
mod edits;
mod python;
mod rust;
#[cfg(test)]
mod tests;

use blocks::Syntax;

enum Language {
    Rust,
    Python,
    Blocks(Syntax),
}

impl Language {
    fn of(path: &str) -> Option<Self> {
        match path.rsplit_once('.')?.1 {
            "rs" => Some(Self::Rust),
            "py" => Some(Self::Python),
            "js" | "jsx" | "mjs" | "ts" | "tsx" | "mts" => Some(Self::Blocks(Syntax::Vitest)),
            "zig" => Some(Self::Blocks(Syntax::Zig)),
            _ => None,
        }
    }
}

/// Gives `rest_from` with its inline tests as they are in `tests_from`, or `None` where neither
/// has any. An empty text stands for an absent file.
///
/// Where the tests are the same, the result is `rest_from` byte for byte. The examples in the
/// documentation of an item that only `rest_from` has stay, and those of an item that it lacks are
/// put on a placeholder, so that they still run.
pub fn splice(path: &str, tests_from: &str, rest_from: &str) -> Option<String> {
    match Language::of(path)? {
        Language::Rust => rust::splice(tests_from, rest_from),
        Language::Python => python::splice(tests_from, rest_from),
        Language::Blocks(syntax) => blocks::splice(syntax, tests_from, rest_from),
    }
}

/// Lists the inline tests of a file, in order, such as `tests::adds` and `add (doc test 1)`.
pub fn test_names(path: &str, text: &str) -> Vec<String> {
    match Language::of(path) {
        Some(Language::Rust) => rust::test_names(text),
        Some(Language::Python) => python::test_names(text),
        Some(Language::Blocks(syntax)) => blocks::test_names(syntax, text),
        None => Vec::new(),
    }
}
