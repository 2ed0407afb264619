//! A parser for bash's grammar. It never backtracks and its depth is bounded.

mod compound;
mod redirect;
mod word;

use super::syntax::{Body, Command, Joint, Pipeline, Script, Word, in_name, is_name, only};
use redirect::Heredoc;

pub(super) const MAX_DEPTH: usize = 24;
const MAX_WORDS: usize = 20_000;

/// The text is not shell that this parser reads.
pub(super) struct Unreadable;

type Parsed<T> = Result<T, Unreadable>;

/// The commands before the first fault, which a shell would have run, and whether there was none.
pub(super) fn parse(text: &str, depth: usize) -> (Script, bool) {
    let mut parser = Parser { rest: text, depth, words: 0, heredocs: Vec::new() };
    let mut script = Script::new();
    let whole = parser.list_into(&mut script).is_ok() && parser.rest.is_empty();
    (script, whole)
}

struct Parser<'a> {
    rest: &'a str,
    depth: usize,
    words: usize,
    /// Those whose text starts after the next line break.
    heredocs: Vec<Heredoc>,
}

fn ends_word(c: char) -> bool {
    matches!(c, ' ' | '\t' | '\n' | ';' | '&' | '|' | '(' | ')' | '<' | '>')
}

impl<'a> Parser<'a> {
    fn peek(&self) -> Option<char> {
        self.rest.chars().next()
    }

    fn next(&mut self) -> Parsed<char> {
        let c = self.peek().ok_or(Unreadable)?;
        self.rest = &self.rest[c.len_utf8()..];
        Ok(c)
    }

    fn eat(&mut self, text: &str) -> bool {
        self.rest.strip_prefix(text).map(|rest| self.rest = rest).is_some()
    }

    fn expect(&mut self, text: &str) -> Parsed<()> {
        self.eat(text).then_some(()).ok_or(Unreadable)
    }

    fn take_while(&mut self, wanted: impl Fn(char) -> bool) -> &'a str {
        let (taken, rest) =
            self.rest.split_at(self.rest.find(|c| !wanted(c)).unwrap_or(self.rest.len()));
        self.rest = rest;
        taken
    }

    fn at_keyword(&self, keyword: &str) -> bool {
        self.rest
            .strip_prefix(keyword)
            .is_some_and(|rest| rest.chars().next().is_none_or(ends_word))
    }

    fn keyword(&mut self, keyword: &str) -> bool {
        self.at_keyword(keyword) && self.eat(keyword)
    }

    /// Skips spaces, joined lines and a comment.
    fn blanks(&mut self) {
        while !self.take_while(|c| c == ' ' || c == '\t').is_empty() || self.eat("\\\n") {}
        if self.peek() == Some('#') {
            self.take_while(|c| c != '\n');
        }
    }

    fn blank_lines(&mut self) -> Parsed<()> {
        self.blanks();
        while self.eat("\n") {
            self.heredoc_bodies()?;
            self.blanks();
        }
        Ok(())
    }

    fn count_word(&mut self) -> Parsed<()> {
        self.words += 1;
        (self.words <= MAX_WORDS).then_some(()).ok_or(Unreadable)
    }

    fn deeper<T>(&mut self, parse: impl FnOnce(&mut Self) -> Parsed<T>) -> Parsed<T> {
        self.count_word()?;
        if self.depth >= MAX_DEPTH {
            return Err(Unreadable);
        }
        self.depth += 1;
        let parsed = parse(self);
        self.depth -= 1;
        parsed
    }

    /// Parses a text that was cut out of this one, such as that between backquotes.
    fn within<T>(
        &mut self,
        text: &str,
        parse: impl FnOnce(&mut Parser<'_>) -> Parsed<T>,
    ) -> Parsed<T> {
        let mut inner =
            Parser { rest: text, depth: self.depth, words: self.words, heredocs: Vec::new() };
        let parsed = inner.deeper(parse)?;
        self.words = inner.words;
        inner.rest.is_empty().then_some(parsed).ok_or(Unreadable)
    }

    fn list(&mut self) -> Parsed<Script> {
        let mut script = Script::new();
        self.deeper(|parser| parser.list_into(&mut script))?;
        Ok(script)
    }

    fn list_until(&mut self, closer: &str) -> Parsed<Script> {
        let script = self.list()?;
        self.expect(closer)?;
        Ok(script)
    }

    fn list_into(&mut self, script: &mut Script) -> Parsed<()> {
        const CLOSERS: [&str; 8] = ["}", "then", "elif", "else", "fi", "do", "done", "esac"];
        loop {
            self.blank_lines()?;
            if matches!(self.peek(), None | Some(')' | ';'))
                || CLOSERS.iter().any(|word| self.at_keyword(word))
            {
                return Ok(());
            }
            let start = script.len();
            let mut joint = Joint::Then;
            loop {
                script.push((joint, self.pipeline()?));
                joint = match () {
                    () if self.eat("&&") => Joint::And,
                    () if self.eat("||") => Joint::Or,
                    () => break,
                };
                self.blank_lines()?;
            }
            if self.eat("&") {
                let background = script.split_off(start);
                script.extend(only(Body::Subshell(background)));
            } else if !self.rest.starts_with(";;") && !self.rest.starts_with(";&") {
                self.eat(";");
            }
        }
    }

    fn pipeline(&mut self) -> Parsed<Pipeline> {
        let mut pipeline = vec![self.command()?];
        while !self.rest.starts_with("||") && (self.eat("|&") || self.eat("|")) {
            self.blank_lines()?;
            pipeline.push(self.command()?);
        }
        Ok(pipeline)
    }

    fn command(&mut self) -> Parsed<Command> {
        self.blanks();
        while self.keyword("!") || self.keyword("coproc") || self.timed() {
            self.blanks();
        }
        let Some(body) = self.compound()? else { return self.simple() };
        let mut command = Command::from(body);
        while let Some(redirect) = self.redirect()? {
            command.redirects.push(redirect);
        }
        Ok(command)
    }

    /// Skips the keyword `time`. With options it is left to be read as the program.
    fn timed(&mut self) -> bool {
        self.at_keyword("time") && !self.rest[4..].trim_start().starts_with('-') && self.eat("time")
    }

    fn simple(&mut self) -> Parsed<Command> {
        let (mut assigns, mut words, mut redirects) = (Vec::new(), Vec::new(), Vec::new());
        loop {
            if let Some(redirect) = self.redirect()? {
                redirects.push(redirect);
            } else if words.is_empty()
                && let Some(assign) = self.assignment()?
            {
                assigns.push(assign);
            } else if self.at_word() {
                words.push(self.word()?);
            } else if words.len() == 1 && self.eat("(") {
                self.blanks();
                self.expect(")")?;
                return Ok(self.function_body()?.into());
            } else if assigns.is_empty() && words.is_empty() && redirects.is_empty() {
                return Err(Unreadable);
            } else {
                return Ok(Command { body: Body::Simple { assigns, words }, redirects });
            }
        }
    }

    fn assignment(&mut self) -> Parsed<Option<(String, Word)>> {
        let start = self.rest;
        let name = self.take_while(in_name);
        let appends = self.eat("+=");
        if !is_name(name) || !(appends || self.eat("=")) {
            self.rest = start;
            return Ok(None);
        }
        let mut value = if self.eat("(") { vec![self.array()?] } else { self.word()? };
        if appends {
            value.insert(0, word::variable(name, true));
        }
        Ok(Some((name.to_owned(), value)))
    }
}
