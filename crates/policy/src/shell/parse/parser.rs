//! The parser's position in the text, its limits, and the methods that consume characters.

use std::cell::OnceCell;
use std::rc::Rc;

use crate::shell::syntax::Word;

pub(crate) const MAX_DEPTH: usize = 24;
const MAX_WORDS: usize = 20_000;

/// The error for text that is not shell, or that this parser does not support.
pub(super) struct ParseError;

pub(super) type Parsed<T> = Result<T, ParseError>;

pub(super) struct Heredoc {
    pub end: String,
    pub quoted: bool,
    pub strip_tabs: bool,
    pub body: Rc<OnceCell<Word>>,
}

pub(super) struct Parser<'a> {
    pub rest: &'a str,
    depth: usize,
    words: usize,
    /// The here-documents whose text starts after the next line break.
    pub heredocs: Vec<Heredoc>,
}

pub(super) fn ends_word(c: char) -> bool {
    matches!(c, ' ' | '\t' | '\n' | ';' | '&' | '|' | '(' | ')' | '<' | '>')
}

impl<'a> Parser<'a> {
    pub fn new(text: &'a str, depth: usize) -> Self {
        Self { rest: text, depth, words: 0, heredocs: Vec::new() }
    }

    pub fn peek(&self) -> Option<char> {
        self.rest.chars().next()
    }

    pub fn next(&mut self) -> Parsed<char> {
        let c = self.peek().ok_or(ParseError)?;
        self.rest = &self.rest[c.len_utf8()..];
        Ok(c)
    }

    pub fn eat(&mut self, text: &str) -> bool {
        self.rest.strip_prefix(text).map(|rest| self.rest = rest).is_some()
    }

    pub fn expect(&mut self, text: &str) -> Parsed<()> {
        self.eat(text).then_some(()).ok_or(ParseError)
    }

    pub fn take_while(&mut self, wanted: impl Fn(char) -> bool) -> &'a str {
        let (taken, rest) =
            self.rest.split_at(self.rest.find(|c| !wanted(c)).unwrap_or(self.rest.len()));
        self.rest = rest;
        taken
    }

    pub fn at_keyword(&self, keyword: &str) -> bool {
        self.rest
            .strip_prefix(keyword)
            .is_some_and(|rest| rest.chars().next().is_none_or(ends_word))
    }

    pub fn keyword(&mut self, keyword: &str) -> bool {
        self.at_keyword(keyword) && self.eat(keyword)
    }

    /// Skips spaces, joined lines and a comment.
    pub fn skip_blanks(&mut self) {
        while !self.take_while(|c| c == ' ' || c == '\t').is_empty() || self.eat("\\\n") {}
        if self.peek() == Some('#') {
            self.take_while(|c| c != '\n');
        }
    }

    pub fn count_word(&mut self) -> Parsed<()> {
        self.words += 1;
        (self.words <= MAX_WORDS).then_some(()).ok_or(ParseError)
    }

    pub fn nested<T>(&mut self, parse: impl FnOnce(&mut Self) -> Parsed<T>) -> Parsed<T> {
        self.count_word()?;
        if self.depth >= MAX_DEPTH {
            return Err(ParseError);
        }
        self.depth += 1;
        let parsed = parse(self);
        self.depth -= 1;
        parsed
    }

    /// Parses a text that was cut out of this one, such as that between backquotes.
    pub fn parse_inner<T>(
        &mut self,
        text: &str,
        parse: impl FnOnce(&mut Parser<'_>) -> Parsed<T>,
    ) -> Parsed<T> {
        let mut inner = Parser { words: self.words, ..Parser::new(text, self.depth) };
        let parsed = inner.nested(parse)?;
        self.words = inner.words;
        inner.rest.is_empty().then_some(parsed).ok_or(ParseError)
    }
}
