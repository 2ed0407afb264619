//! Escaping, shortening and formatting text for display.

use std::borrow::Cow;
use std::time::Duration;

/// Whether a character would act on a terminal, or hide or reorder what stands around it.
fn needs_escape(c: char) -> bool {
    c.is_control()
        || matches!(c, '\u{61c}' | '\u{200b}' | '\u{200e}' | '\u{200f}' | '\u{feff}')
        || matches!(c, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

fn escape(text: &str, keep: impl Fn(char) -> bool) -> Cow<'_, str> {
    let is_escaped = |c: char| needs_escape(c) && !keep(c);
    if !text.contains(is_escaped) {
        return Cow::Borrowed(text);
    }
    let mut shown = String::with_capacity(text.len() + 8);
    for c in text.chars() {
        if is_escaped(c) { shown.extend(c.escape_default()) } else { shown.push(c) }
    }
    Cow::Owned(shown)
}

/// Spells out control characters, except line breaks and tabs.
pub fn visible(text: &str) -> Cow<'_, str> {
    escape(text, |c| matches!(c, '\n' | '\t'))
}

/// Spells out every control character, line breaks too.
pub fn escaped(text: &str) -> Cow<'_, str> {
    escape(text, |_| false)
}

/// Shows each line break as `↵` and spells out other control characters, so that the text stays on one line.
pub fn one_line(text: &str) -> Cow<'_, str> {
    if !text.contains('\n') {
        return escaped(text);
    }
    Cow::Owned(escaped(&text.replace("\r\n", "\n").replace('\n', "↵")).into_owned())
}

/// Puts `>` before each line, so that none can pass for the text around it.
pub fn quoted(text: &str) -> String {
    let line = |line| format!("> {}", visible(line)).trim_end().to_owned();
    text.trim().lines().map(line).collect::<Vec<_>>().join("\n")
}

/// Cuts text to at most `limit` characters, the last being `…` where some were cut.
pub fn clip(text: &str, limit: usize) -> Cow<'_, str> {
    if text.chars().nth(limit).is_none() {
        return Cow::Borrowed(text);
    }
    Cow::Owned(text.chars().take(limit.saturating_sub(1)).chain(['…']).collect())
}

/// Shortens a text to one line of at most `limit` characters.
pub fn gist(text: &str, limit: usize) -> String {
    let words: Vec<&str> = text.split_whitespace().take(limit).collect();
    clip(&one_line(&words.join(" ")), limit).into_owned()
}

/// Formats a number with its noun: `1 file`, `2 files`.
pub fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

/// A length of time in its two largest units: `45s`, `3m05s`, `2h10m`.
pub fn duration(length: Duration) -> String {
    match length.as_secs() {
        s @ ..60 => format!("{s}s"),
        s @ ..3600 => format!("{}m{:02}s", s / 60, s % 60),
        s => format!("{}h{:02}m", s / 3600, s % 3600 / 60),
    }
}

/// Quotes text, if need be, as one word of a POSIX shell line.
pub fn shell_word(word: &str) -> Cow<'_, str> {
    let plain = |c: char| c.is_ascii_alphanumeric() || "_-./:,+@%".contains(c);
    if !word.is_empty() && word.chars().all(plain) {
        Cow::Borrowed(word)
    } else {
        Cow::Owned(format!("'{}'", word.replace('\'', r"'\''")))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn control_characters_are_spelled_out() {
        assert_eq!(visible("a\u{1b}[2J\r\n\u{202e}é"), "a\\u{1b}[2J\\r\n\\u{202e}é");
        assert_eq!(one_line("a\nb\u{2028}"), "a↵b\\u{2028}");
    }

    #[test]
    fn clipping_counts_characters() {
        assert_eq!(clip("ééé", 3), "ééé");
        assert_eq!(clip("éééé", 3), "éé…");
        assert_eq!(gist("  fix\n the   build ", 12), "fix the bui…");
    }

    #[test]
    fn a_shell_word_is_quoted_only_when_it_must_be() {
        assert_eq!(shell_word("/a/b.c"), "/a/b.c");
        assert_eq!(shell_word("it's #1"), r"'it'\''s #1'");
        assert_eq!(shell_word(""), "''");
    }
}
