//! Changes to a text, collected by their positions in the original and applied at once.

use std::ops::Range;

/// Where a text begins, after any byte order mark.
pub fn text_start(text: &str) -> usize {
    if text.starts_with('\u{feff}') { '\u{feff}'.len_utf8() } else { 0 }
}

/// Where the line that contains `at` ends, before its line break.
pub fn line_end(text: &str, at: usize) -> usize {
    let line = text[at..].split('\n').next().unwrap_or_default();
    at + line.trim_end_matches('\r').len()
}

/// The blanks between the start of the line and `at`, or `None` if anything else is there.
pub fn indent_before(text: &str, at: usize) -> Option<&str> {
    let before = text[..at].trim_end_matches([' ', '\t']);
    (before.len() == text_start(text) || before.ends_with('\n')).then(|| &text[before.len()..at])
}

pub struct Edits<'a> {
    text: &'a str,
    edits: Vec<(Range<usize>, String)>,
}

impl<'a> Edits<'a> {
    pub fn new(text: &'a str) -> Self {
        Self { text, edits: Vec::new() }
    }

    pub fn replace(&mut self, range: Range<usize>, with: impl Into<String>) {
        self.edits.push((range, with.into()));
    }

    pub fn insert(&mut self, at: usize, text: impl Into<String>) {
        self.replace(at..at, text);
    }

    pub fn remove(&mut self, range: Range<usize>) {
        self.replace(range, "");
    }

    /// Applies the edits. New text gets the line breaks of the original's first line.
    pub fn apply(mut self) -> String {
        let crlf = self.text[line_end(self.text, 0)..].starts_with("\r\n");
        self.edits.sort_by_key(|(range, _)| (range.start, range.end));
        let (mut result, mut done) = (String::new(), 0);
        for (range, with) in self.edits {
            result.push_str(&self.text[done..range.start.max(done)]);
            let with = with.replace("\r\n", "\n");
            result.push_str(&if crlf { with.replace('\n', "\r\n") } else { with });
            done = done.max(range.end);
        }
        result + &self.text[done..]
    }
}
