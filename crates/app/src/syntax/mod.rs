//! Splitting lines of code into comments, strings, numbers, keywords and the rest.
//!
//! It reads a diff's lines, which begin anywhere in a file, so a grammar would be no more exact.

mod languages;

use languages::{Language, Span, SpanKind};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TokenKind {
    Plain,
    Comment,
    String,
    Number,
    Keyword,
}

impl TokenKind {
    /// Short, since a page may have tens of thousands.
    pub fn class(self) -> Option<&'static str> {
        match self {
            Self::Plain => None,
            Self::Comment => Some("c"),
            Self::String => Some("s"),
            Self::Number => Some("n"),
            Self::Keyword => Some("k"),
        }
    }
}

/// Reads lines that follow each other.
#[derive(Clone, Copy, Default)]
pub struct Tokenizer {
    language: Option<&'static Language>,
    /// What an earlier line has left open.
    open: Option<Span>,
}

impl Tokenizer {
    pub fn for_file(path: &str) -> Self {
        Self { language: Language::of(path), open: None }
    }

    /// The pieces add up to the line.
    pub fn line(&mut self, line: &str) -> Vec<(TokenKind, String)> {
        let Some(language) = self.language else { return vec![(TokenKind::Plain, line.into())] };
        let (mut tokens, mut at) = (Vec::<(TokenKind, String)>::new(), 0);
        while at < line.len() {
            let (kind, length) = self.token(language, &line[..at], &line[at..]);
            let text = &line[at..at + length];
            match tokens.last_mut() {
                Some((last, all)) if *last == kind => all.push_str(text),
                _ => tokens.push((kind, text.into())),
            }
            at += length;
        }
        tokens
    }

    /// The kind and length of the token that `rest` begins with.
    fn token(&mut self, language: &Language, before: &str, rest: &str) -> (TokenKind, usize) {
        if let Some(span) = self.open {
            let end = end_of(span, rest);
            self.open = self.open.filter(|_| end.is_none());
            return (kind_of(span), end.unwrap_or(rest.len()));
        }
        // `$#` and `page#part` are no comments.
        let follows_space = before.chars().next_back().is_none_or(char::is_whitespace);
        let is_comment = |mark: &&str| rest.starts_with(mark) && (*mark != "#" || follows_space);
        if language.line_comments.iter().any(is_comment) {
            return (TokenKind::Comment, rest.len());
        }
        if let Some(span) = language.spans.iter().find(|span| opens(**span, rest)) {
            self.open = Some(*span);
            return (kind_of(*span), span.open.len());
        }
        let word = rest.split(|c: char| !c.is_alphanumeric() && c != '_').next().unwrap_or(rest);
        match word.chars().next() {
            None => (TokenKind::Plain, rest.ceil_char_boundary(1)),
            Some('0'..='9') => (TokenKind::Number, word.len()),
            Some(_)
                if language.keywords.split(' ').any(|it| it == word) && !before.ends_with('.') =>
            {
                (TokenKind::Keyword, word.len())
            }
            Some(_) => (TokenKind::Plain, word.len()),
        }
    }
}

fn kind_of(span: Span) -> TokenKind {
    if span.kind == SpanKind::Comment { TokenKind::Comment } else { TokenKind::String }
}

fn opens(span: Span, text: &str) -> bool {
    let Some(inside) = text.strip_prefix(span.open) else { return false };
    match span.kind {
        SpanKind::Comment | SpanKind::Text => true,
        SpanKind::Character if !inside.starts_with('\\') => {
            inside[inside.ceil_char_boundary(1)..].starts_with(span.close)
        }
        SpanKind::Line | SpanKind::Character => end_of(span, inside).is_some(),
    }
}

/// The length of `inside` up to and with the span's close.
fn end_of(span: Span, inside: &str) -> Option<usize> {
    let mut characters = inside.char_indices();
    while let Some((at, character)) = characters.next() {
        if inside[at..].starts_with(span.close) {
            return Some(at + span.close.len());
        }
        if character == '\\' && span.kind != SpanKind::Comment {
            characters.next();
        }
    }
    None
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn tokens_follow_the_files_language() {
        let cases = [
            ("a.rs", "fn f<'a>(x: &'a u8) -> 'é' // 1", "k[fn] f<'a>(x: &'a u8) -> s['é'] c[// 1]"),
            ("a.rs", "/* a\nif */ if \"\\\"\" 0x1f", "c[/* a]\nc[if */] k[if] s[\"\\\"\"] n[0x1f]"),
            ("d/a.PY", "\"\"\"a\n#\"\"\" x // 2 # y", "s[\"\"\"a]\ns[#\"\"\"] x // n[2] c[# y]"),
            ("a.js", "it's a.catch\nif", "it's a.catch\nk[if]"),
            ("d/Makefile", "echo $# # n", "echo $# c[# n]"),
            ("notes.txt", "if 1 # a", "if 1 # a"),
        ];
        for (path, source, expected) in cases {
            let mut tokenizer = Tokenizer::for_file(path);
            let marked = |(kind, text): (TokenKind, String)| {
                kind.class().map(|class| format!("{class}[{text}]")).unwrap_or(text)
            };
            let line = |line| tokenizer.line(line).into_iter().map(marked).collect::<String>();
            assert_eq!(source.lines().map(line).collect::<Vec<_>>().join("\n"), expected);
        }
    }
}
