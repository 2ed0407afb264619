//! Groups, conditions, loops and functions.

use super::parser::{ParseError, Parsed, Parser, ends_word};
use crate::shell::syntax::{Body, Connector, Script, Word, plain_text, script_of, variable};

impl Parser<'_> {
    pub(super) fn compound(&mut self) -> Parsed<Option<Body>> {
        Ok(Some(match () {
            () if self.eat("((") => Body::Words(vec![self.arithmetic()?]),
            () if self.eat("(") => Body::Subshell(self.list_until(")")?),
            () if self.keyword("{") => Body::Group(self.list_until("}")?),
            () if self.keyword("[[") => self.test()?,
            () if self.keyword("if") => self.conditional()?,
            () if self.keyword("case") => self.case()?,
            () if self.keyword("for") || self.keyword("select") => self.for_loop()?,
            () if self.keyword("while") || self.keyword("until") => {
                let mut body = self.list_until("do")?;
                body.extend(self.list_until("done")?);
                Body::Loop { variable: None, body }
            }
            () if self.keyword("function") => {
                self.skip_blanks();
                let name = self.word()?;
                self.skip_blanks();
                self.eat("()");
                self.function_body(&name)?
            }
            () => return Ok(None),
        }))
    }

    pub(super) fn function_body(&mut self, name: &Word) -> Parsed<Body> {
        self.skip_blank_lines()?;
        let body = self.nested(Self::command)?;
        let name = plain_text(name).ok_or(ParseError)?.to_owned();
        Ok(Body::Function { name, body: vec![(Connector::Sequence, vec![body])].into() })
    }

    fn test(&mut self) -> Parsed<Body> {
        let mut words = Vec::new();
        loop {
            self.skip_blank_lines()?;
            if self.keyword("]]") {
                return Ok(Body::Words(words));
            } else if self.at_word() {
                words.push(self.word()?);
            } else if self.next()? == ';' {
                return Err(ParseError);
            }
        }
    }

    fn conditional(&mut self) -> Parsed<Body> {
        let mut branches = Vec::new();
        loop {
            branches.push((self.list_until("then")?, self.list()?));
            if !self.keyword("elif") {
                break;
            }
        }
        let otherwise = if self.keyword("else") { self.list()? } else { Script::new() };
        self.expect("fi")?;
        Ok(Body::If(branches, otherwise))
    }

    fn case(&mut self) -> Parsed<Body> {
        self.skip_blanks();
        let mut words = vec![self.word()?];
        let mut branches = Vec::new();
        self.skip_blank_lines()?;
        self.expect("in")?;
        loop {
            self.skip_blank_lines()?;
            if self.keyword("esac") {
                branches.insert(0, script_of(Body::Words(words)));
                return Ok(Body::Branches(branches));
            }
            self.eat("(");
            while {
                self.skip_blanks();
                words.push(self.word()?);
                self.skip_blanks();
                self.eat("|")
            } {}
            self.expect(")")?;
            branches.push(self.list()?);
            let _ = self.eat(";;&") || self.eat(";;") || self.eat(";&");
        }
    }

    fn for_loop(&mut self) -> Parsed<Body> {
        self.skip_blanks();
        let mut body = Script::new();
        let variable = if self.eat("((") {
            body = script_of(Body::Words(vec![self.arithmetic()?]));
            None
        } else {
            let name = self.take_while(|c| !ends_word(c)).to_owned();
            self.skip_blank_lines()?;
            let words =
                if self.keyword("in") { self.words()? } else { vec![vec![variable("@", true)]] };
            Some((name, words))
        };
        self.skip_blanks();
        self.eat(";");
        self.skip_blank_lines()?;
        self.expect("do")?;
        body.extend(self.list_until("done")?);
        Ok(Body::Loop { variable, body })
    }
}
