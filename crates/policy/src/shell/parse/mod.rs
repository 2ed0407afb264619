//! A parser for bash's grammar. It never backtracks and its depth is bounded.

mod compound;
mod parser;
mod redirect;
mod word;

use super::syntax::{
    Body, Command, Connector, Pipeline, Script, Word, in_name, is_name, script_of, variable,
};
pub(super) use parser::MAX_DEPTH;
use parser::{ParseError, Parsed, Parser};

/// Returns the commands before any error, since a shell runs those, and whether all was parsed.
pub(super) fn parse(text: &str, depth: usize) -> (Script, bool) {
    let mut parser = Parser::new(text, depth);
    let mut script = Script::new();
    let whole = parser.list_into(&mut script).is_ok() && parser.rest.is_empty();
    (script, whole)
}

impl Parser<'_> {
    fn skip_blank_lines(&mut self) -> Parsed<()> {
        self.skip_blanks();
        while self.eat("\n") {
            self.heredoc_bodies()?;
            self.skip_blanks();
        }
        Ok(())
    }

    fn list(&mut self) -> Parsed<Script> {
        let mut script = Script::new();
        self.nested(|parser| parser.list_into(&mut script))?;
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
            self.skip_blank_lines()?;
            if matches!(self.peek(), None | Some(')' | ';'))
                || CLOSERS.iter().any(|word| self.at_keyword(word))
            {
                return Ok(());
            }
            let start = script.len();
            let mut connector = Connector::Sequence;
            loop {
                script.push((connector, self.pipeline()?));
                connector = match () {
                    () if self.eat("&&") => Connector::And,
                    () if self.eat("||") => Connector::Or,
                    () => break,
                };
                self.skip_blank_lines()?;
            }
            if self.eat("&") {
                let background = script.split_off(start);
                script.extend(script_of(Body::Subshell(background)));
            } else if !self.rest.starts_with(";;") && !self.rest.starts_with(";&") {
                self.eat(";");
            }
        }
    }

    fn pipeline(&mut self) -> Parsed<Pipeline> {
        let mut pipeline = vec![self.command()?];
        while !self.rest.starts_with("||") && (self.eat("|&") || self.eat("|")) {
            self.skip_blank_lines()?;
            pipeline.push(self.command()?);
        }
        Ok(pipeline)
    }

    fn command(&mut self) -> Parsed<Command> {
        self.skip_blanks();
        while self.keyword("!") || self.keyword("coproc") || self.skip_time_keyword() {
            self.skip_blanks();
        }
        let Some(body) = self.compound()? else { return self.simple() };
        let mut command = Command::from(body);
        while let Some(redirect) = self.redirect()? {
            command.redirects.push(redirect);
        }
        Ok(command)
    }

    /// Skips the keyword `time`. With options it is left to be read as the program.
    fn skip_time_keyword(&mut self) -> bool {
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
                self.skip_blanks();
                self.expect(")")?;
                return Ok(self.function_body(&words[0])?.into());
            } else if assigns.is_empty() && words.is_empty() && redirects.is_empty() {
                return Err(ParseError);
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
        let is_array = self.eat("(");
        let mut value = if is_array { vec![self.array()?] } else { self.word()? };
        if appends {
            value
                .insert(0, variable(&format!("{name}{}", if is_array { "[@]" } else { "" }), true));
        }
        Ok(Some((name.to_owned(), value)))
    }
}
