//! Tests that are a block with a fixed start: Vitest's `if (import.meta.vitest)` and Zig's `test`.

use std::ops::Range;

use super::edits::{Edits, indent_before, line_end, text_start};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Syntax {
    Vitest,
    Zig,
}

struct Block<'a> {
    range: Range<usize>,
    /// What stands between the keyword and the opening brace.
    name: &'a str,
    tokens: Vec<&'a str>,
}

pub fn splice(syntax: Syntax, tests_from: &str, rest_from: &str) -> Option<String> {
    let (wanted, mut found) = (blocks(syntax, tests_from), blocks(syntax, rest_from));
    if wanted.is_empty() && found.is_empty() {
        return None;
    }
    let mut edits = Edits::new(rest_from);
    for block in wanted {
        let text = &tests_from[block.range];
        match found.iter().position(|other| other.name == block.name).map(|at| found.remove(at)) {
            Some(other) if other.tokens == block.tokens => {}
            Some(other) => edits.replace(other.range, text),
            None => edits.insert(rest_from.len(), format!("\n{text}\n")),
        }
    }
    found.into_iter().for_each(|block| edits.remove(block.range));
    Some(edits.apply())
}

pub fn test_names(syntax: Syntax, text: &str) -> Vec<String> {
    let names = blocks(syntax, text).into_iter().flat_map(|block| match syntax {
        Syntax::Zig => vec![if block.name.is_empty() { "test" } else { block.name }],
        Syntax::Vitest => {
            let calls = block.tokens.windows(3);
            let calls = calls.filter(|call| matches!(call[..2], ["it" | "test", "("]));
            calls.map(|call| call[2]).collect()
        }
    });
    names.map(|name| name.trim_matches(['"', '\'', '`']).to_owned()).collect()
}

fn blocks(syntax: Syntax, text: &str) -> Vec<Block<'_>> {
    let places = tokens(syntax, text);
    let words: Vec<&str> = places.iter().map(|place| &text[place.clone()]).collect();
    let (mut blocks, mut at) = (Vec::new(), 0);
    while at < words.len() {
        let open = match (syntax, &words[at..]) {
            _ if indent_before(text, places[at].start).is_none() => None,
            (Syntax::Vitest, ["if", "(", "import", ".", "meta", ".", "vitest", ")", "{", ..]) => {
                Some(at + 8)
            }
            (Syntax::Zig, ["test", "{", ..]) => Some(at + 1),
            (Syntax::Zig, ["test", _, "{", ..]) => Some(at + 2),
            _ => None,
        };
        if let Some(open) = open {
            let close = open + closing_brace(&words[open..]);
            blocks.push(Block {
                range: places[at].start..places[close].end,
                name: if open == at + 2 { words[at + 1] } else { "" },
                tokens: words[open..=close].to_vec(),
            });
            at = close;
        }
        at += 1;
    }
    blocks
}

/// The position of the brace that closes the first token, or of the last token if none does.
fn closing_brace(words: &[&str]) -> usize {
    let mut depth = 0;
    let closes = |word: &&str| {
        depth += i32::from(*word == "{") - i32::from(*word == "}");
        depth == 0
    };
    words.iter().position(closes).unwrap_or(words.len() - 1)
}

/// The words, literals and marks outside comments.
fn tokens(syntax: Syntax, text: &str) -> Vec<Range<usize>> {
    let (mut tokens, mut at) = (Vec::<Range<usize>>::new(), text_start(text));
    let is_script = syntax == Syntax::Vitest;
    while let Some(first) = text[at..].chars().next() {
        let (start, rest) = (at, &text[at..]);
        let before = tokens.last().map_or("", |last| &text[last.clone()]);
        let expects_value = before == "return" || before.ends_with(['(', ',', '=', ':', '[', '!']);
        let is_comment = rest.starts_with("//") || (is_script && rest.starts_with("/*"));
        let word = rest.find(|c: char| !c.is_alphanumeric() && c != '_').unwrap_or(rest.len());
        at += match first {
            '/' if rest.starts_with("//") => line_end(rest, 0),
            '/' if is_comment => rest[2..].find("*/").map_or(rest.len(), |end| end + 4),
            '\\' if !is_script => line_end(rest, 0),
            '`' => quoted_len(rest),
            '"' | '\'' => quoted_len(&rest[..line_end(rest, 0)]),
            '/' if is_script && expects_value => quoted_len(&rest[..line_end(rest, 0)]),
            _ => word.max(first.len_utf8()),
        };
        if !is_comment && !first.is_whitespace() {
            tokens.push(start..at);
        }
    }
    tokens
}

/// The length of the literal that the first byte opens, or 1 if nothing closes it.
fn quoted_len(text: &str) -> usize {
    let (bytes, mut at) = (text.as_bytes(), 1);
    while let Some(&byte) = bytes.get(at) {
        at += if byte == b'\\' { 2 } else { 1 };
        if byte == bytes[0] {
            return at;
        }
    }
    1
}
