//! Redirections and here-documents.

use std::rc::Rc;

use super::parser::{Heredoc, ParseError, Parsed, Parser, ends_word};
use super::word::{Quoting, literal};
use crate::shell::syntax::{Redirect, WordPart};

impl Parser<'_> {
    pub(super) fn redirect(&mut self) -> Parsed<Option<Redirect>> {
        const OPERATORS: [&str; 12] =
            ["<<<", "<<-", "<<", "<>", "<&", "<", "&>>", "&>", ">>", ">|", ">&", ">"];
        self.skip_blanks();
        let start = self.rest;
        let numbered = !self.take_while(|c| c.is_ascii_digit()).is_empty();
        let is_word = self.at_word() || numbered && self.peek() == Some('&');
        let Some(operator) = OPERATORS.into_iter().find(|operator| !is_word && self.eat(operator))
        else {
            self.rest = start;
            return Ok(None);
        };
        self.skip_blanks();
        if !self.at_word() {
            return Err(ParseError);
        }
        Ok(Some(match operator {
            "<<" | "<<-" => self.heredoc(operator == "<<-")?,
            "<<<" => Redirect::Here(Rc::new(self.word()?.into())),
            "<" => Redirect::Read(self.word()?),
            "<&" | ">&" => Redirect::Duplicate(self.word()?),
            _ => Redirect::Write(self.word()?),
        }))
    }

    fn heredoc(&mut self, strip_tabs: bool) -> Parsed<Redirect> {
        self.count_word()?;
        let (mut end, mut quoted) = (String::new(), false);
        while self.peek().is_some_and(|c| !ends_word(c)) {
            match self.next()? {
                quote @ ('\'' | '"') => {
                    end.push_str(self.take_while(|c| c != quote && c != '\\'));
                    (self.next()? == quote).then_some(()).ok_or(ParseError)?;
                    quoted = true;
                }
                '\\' if self.peek() != Some('\n') => {
                    end.push(self.next()?);
                    quoted = true;
                }
                // Shells differ on where such a document ends.
                '\\' | '$' | '`' => return Err(ParseError),
                c => end.push(c),
            }
        }
        let body = Rc::default();
        self.heredocs.push(Heredoc { end, quoted, strip_tabs, body: Rc::clone(&body) });
        Ok(Redirect::Here(body))
    }

    pub(super) fn heredoc_bodies(&mut self) -> Parsed<()> {
        for heredoc in std::mem::take(&mut self.heredocs) {
            let text = self.heredoc_text(&heredoc);
            let body = match heredoc.quoted {
                true => vec![WordPart::Text(literal(&text))],
                false => self.parse_inner(&text, |inner| inner.quoted(Quoting::Heredoc))?,
            };
            heredoc.body.get_or_init(|| body);
        }
        Ok(())
    }

    fn heredoc_text(&mut self, heredoc: &Heredoc) -> String {
        let mut text = String::new();
        let mut line_start = 0;
        while !self.rest.is_empty() {
            let line = self.take_while(|c| c != '\n');
            self.eat("\n");
            text.push_str(if heredoc.strip_tabs { line.trim_start_matches('\t') } else { line });
            if !heredoc.quoted && (line.len() - line.trim_end_matches('\\').len()) % 2 == 1 {
                text.pop();
            } else if text[line_start..] == heredoc.end {
                text.truncate(line_start);
                break;
            } else {
                text.push('\n');
                line_start = text.len();
            }
        }
        text
    }
}
