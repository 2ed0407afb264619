//! Splits text that can't be parsed into words and paths.

use std::collections::HashSet;

pub(super) fn split(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| !c.is_alphanumeric() && !"_-./~".contains(c))
        .filter(|token| !token.is_empty())
}

pub(super) fn tokens(text: &str) -> Vec<String> {
    split(text).map(str::to_owned).collect()
}

/// Returns the identifiers and path components in a text.
pub(super) fn names(text: &str) -> HashSet<&str> {
    split(text).flat_map(|token| token.split(['/', '.'])).collect()
}
