//! Helpers for the words of a command.

/// The placeholder for text that is only known when the line runs. No real argument contains it.
pub(crate) const UNKNOWN: char = '\0';

/// Whether `word` is in a list of words that white space separates.
pub(crate) fn in_list(word: &str, list: &str) -> bool {
    list.split_ascii_whitespace().any(|listed| listed == word)
}

pub(crate) fn base_name(word: &str) -> &str {
    word.rsplit('/').next().unwrap_or(word)
}
