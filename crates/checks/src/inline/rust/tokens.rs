//! Rust source as trees of tokens. Any text is accepted: what is left open ends with the file.

use std::ops::Range;

use crate::inline::edits::{line_end, text_start};

/// Brackets that nest deeper than this are plain tokens, which bounds every recursion.
const MAX_DEPTH: usize = 100;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Word,
    /// A literal, a lifetime or one mark of punctuation.
    Other,
    OuterDoc,
    InnerDoc,
    /// Brackets and what is between them, by the opening one.
    Group(u8),
}

pub struct Token<'a> {
    pub kind: Kind,
    pub start: usize,
    pub text: &'a str,
    pub children: Vec<Token<'a>>,
}

impl Token<'_> {
    pub fn end(&self) -> usize {
        self.start + self.text.len()
    }

    pub fn range(&self) -> Range<usize> {
        self.start..self.end()
    }

    pub fn is_block(&self) -> bool {
        self.kind == Kind::Group(b'{')
    }
}

pub fn parse(text: &str) -> Vec<Token<'_>> {
    let start = text_start(text);
    let shebang = text[start..].starts_with("#!/");
    Lexer { text, at: if shebang { line_end(text, start) } else { start } }.tokens(0)
}

/// Every token at any depth, each group before its contents.
pub fn flatten<'t, 'a>(tokens: &'t [Token<'a>]) -> Vec<&'t Token<'a>> {
    tokens.iter().flat_map(|token| [vec![token], flatten(&token.children)].concat()).collect()
}

/// The tokens as a text that does not depend on layout, comments or trailing commas.
pub fn normalized(tokens: &[Token]) -> String {
    let tokens = match tokens {
        [rest @ .., last] if last.text == "," => rest,
        all => all,
    };
    let word = |token: &Token| match token.kind {
        Kind::Group(open) => format!("{}{})", char::from(open), normalized(&token.children)),
        _ => token.text.replace("\r\n", "\n"),
    };
    tokens.iter().map(word).collect::<Vec<_>>().join(" ")
}

struct Lexer<'a> {
    text: &'a str,
    at: usize,
}

impl<'a> Lexer<'a> {
    /// Reads up to and including the bracket that closes the current group.
    fn tokens(&mut self, depth: usize) -> Vec<Token<'a>> {
        let mut tokens = Vec::new();
        while let Some(first) = self.text[self.at..].chars().next() {
            let (start, rest) = (self.at, &self.text[self.at..]);
            let mut children = Vec::new();
            self.at += first.len_utf8();
            let kind = match first {
                _ if first.is_whitespace() => continue,
                ')' | ']' | '}' if depth > 0 => break,
                '(' | '[' | '{' if depth < MAX_DEPTH => {
                    children = self.tokens(depth + 1);
                    Kind::Group(first as u8)
                }
                '/' if rest.starts_with("//") || rest.starts_with("/*") => {
                    self.at = start + comment_len(rest);
                    match rest.as_bytes() {
                        [_, _, b'!', ..] => Kind::InnerDoc,
                        [_, b'/', b'/', b'/', ..] | [_, b'*', b'*', b'*' | b'/', ..] => continue,
                        [_, b'/', b'/', ..] | [_, b'*', b'*', ..] => Kind::OuterDoc,
                        _ => continue,
                    }
                }
                _ => {
                    let (kind, len) = leaf(rest, first);
                    self.at = start + len;
                    kind
                }
            };
            tokens.push(Token { kind, start, text: &self.text[start..self.at], children });
        }
        tokens
    }
}

fn comment_len(text: &str) -> usize {
    if text.starts_with("//") {
        return line_end(text, 0);
    }
    let (mut depth, mut at) = (1, 2);
    while depth > 0 && at < text.len() {
        match text.as_bytes()[at..] {
            [b'/', b'*', ..] => (depth, at) = (depth + 1, at + 2),
            [b'*', b'/', ..] => (depth, at) = (depth - 1, at + 2),
            _ => at += 1,
        }
    }
    at
}

fn word_len(text: &str) -> usize {
    text.find(|c: char| !c.is_alphanumeric() && c != '_').unwrap_or(text.len())
}

fn quoted_len(text: &str, quote: u8) -> usize {
    let mut at = 1;
    while let Some(&byte) = text.as_bytes().get(at) {
        at += if byte == b'\\' { 2 } else { 1 };
        if byte == quote {
            break;
        }
    }
    at.min(text.len())
}

/// The kind and length of the word, literal or mark that starts `text`.
fn leaf(text: &str, first: char) -> (Kind, usize) {
    let (word, after) = text.split_at(word_len(text));
    let hashes = after.bytes().take_while(|&byte| byte == b'#').count();
    if matches!(word, "r" | "br" | "cr") && after[hashes..].starts_with('"') {
        let (open, close) = (word.len() + hashes + 1, format!("\"{}", &after[..hashes]));
        let end = text[open..].find(&close).map_or(text.len(), |at| open + at + close.len());
        return (Kind::Other, end);
    }
    match first {
        'r' if word == "r" && hashes == 1 => (Kind::Word, 2 + word_len(&text[2..])),
        _ if !word.is_empty() => (Kind::Word, word.len()),
        '"' => (Kind::Other, quoted_len(text, b'"')),
        '\'' if text[1..].starts_with('\\') || text.chars().nth(2) == Some('\'') => {
            (Kind::Other, quoted_len(text, b'\''))
        }
        '\'' => (Kind::Other, 1 + word_len(&text[1..])),
        _ if ["::", "->", "=>"].iter().any(|mark| text.starts_with(mark)) => (Kind::Other, 2),
        _ => (Kind::Other, first.len_utf8()),
    }
}
