//! The fenced examples in doc comments, which rustdoc runs as tests.

use std::ops::Range;

use super::tokens::Token;

pub struct Example {
    pub range: Range<usize>,
    /// The comment's lines, without their indentation.
    pub lines: Vec<String>,
    pub ignored: bool,
}

impl Example {
    /// The example as `///` or `//!` comments, as `marker` says.
    pub fn comment(&self, marker: &str) -> String {
        self.lines.iter().map(|line| format!("{marker}{line}")).collect::<Vec<_>>().join("\n")
    }
}

/// Splits a line that is a fence into the fence and the words after it.
fn fence(line: &str) -> Option<(&str, &str)> {
    let line = line.trim();
    let mark = line.chars().next().filter(|mark| matches!(mark, '`' | '~'))?;
    let (fence, info) = line.split_at(line.len() - line.trim_start_matches(mark).len());
    (fence.len() >= 3 && !info.contains('`')).then_some((fence, info))
}

fn is_rust(info: &str) -> bool {
    let known = ["rust", "ignore", "no_run", "should_panic", "compile_fail", "edition", "test_h"];
    let first = info.split([',', ' ']).find(|word| !word.is_empty());
    first.is_none_or(|word| known.iter().any(|known| word.starts_with(known)))
}

/// The lines of a doc comment, each with its position and its text after the comment's marks.
fn lines<'a>(doc: &Token<'a>) -> Vec<(Range<usize>, &'a str)> {
    if doc.text.starts_with("//") {
        return vec![(doc.range(), &doc.text[3..])];
    }
    let body = &doc.text[3..];
    let content = |line: &'a str| line.trim_start().strip_prefix('*').unwrap_or(line);
    // An example in a block comment is replaced with the whole comment.
    body.trim_end_matches("*/").lines().map(|line| (doc.range(), content(line))).collect()
}

pub fn examples(docs: &[&Token]) -> Vec<Example> {
    let mut lines = docs.iter().flat_map(|doc| lines(doc));
    let mut examples = Vec::new();
    while let Some((mut range, first)) = lines.next() {
        let Some((open, info)) = fence(first) else { continue };
        let mut block = vec![first.trim_end().to_owned()];
        for (place, line) in lines.by_ref() {
            range.end = place.end;
            block.push(line.trim_end().to_owned());
            if fence(line).is_some_and(|(close, info)| close.starts_with(open) && info.is_empty()) {
                break;
            }
        }
        if is_rust(info) {
            examples.push(Example { range, lines: block, ignored: info.contains("ignore") });
        }
    }
    examples
}
