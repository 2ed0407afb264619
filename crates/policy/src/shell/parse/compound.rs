//! Groups, conditions, loops and functions.

use super::{Parsed, Parser, Unreadable, ends_word};
use crate::shell::syntax::{Body, Joint, Script, only};

impl Parser<'_> {
    pub(super) fn compound(&mut self) -> Parsed<Option<Body>> {
        Ok(Some(match () {
            () if self.eat("((") => Body::Words(vec![self.arithmetic()?]),
            () if self.eat("(") => Body::Subshell(self.list_until(")")?),
            () if self.keyword("{") => Body::Group(self.list_until("}")?),
            () if self.keyword("[[") => self.test()?,
            () if self.keyword("if") => self.conditional()?,
            () if self.keyword("case") => self.case()?,
            () if self.keyword("for") || self.keyword("select") => self.each()?,
            () if self.keyword("while") || self.keyword("until") => {
                let mut body = self.list_until("do")?;
                body.extend(self.list_until("done")?);
                Body::Loop { variable: None, body }
            }
            () if self.keyword("function") => {
                self.blanks();
                self.word()?;
                self.blanks();
                self.eat("()");
                self.function_body()?
            }
            () => return Ok(None),
        }))
    }

    /// A function's commands are judged where it is defined, whether or not it is called.
    pub(super) fn function_body(&mut self) -> Parsed<Body> {
        self.blank_lines()?;
        let body = self.deeper(Self::command)?;
        Ok(Body::Branches(vec![vec![(Joint::Then, vec![body])]]))
    }

    fn test(&mut self) -> Parsed<Body> {
        let mut words = Vec::new();
        loop {
            self.blank_lines()?;
            if self.keyword("]]") {
                return Ok(Body::Words(words));
            } else if self.at_word() {
                words.push(self.word()?);
            } else if self.next()? == ';' {
                return Err(Unreadable);
            }
        }
    }

    fn conditional(&mut self) -> Parsed<Body> {
        let mut branches = Vec::new();
        loop {
            branches.extend([self.list_until("then")?, self.list()?]);
            if !self.keyword("elif") {
                break;
            }
        }
        if self.keyword("else") {
            branches.push(self.list()?);
        }
        self.expect("fi")?;
        Ok(Body::Branches(branches))
    }

    fn case(&mut self) -> Parsed<Body> {
        self.blanks();
        let mut words = vec![self.word()?];
        let mut branches = Vec::new();
        self.blank_lines()?;
        self.expect("in")?;
        loop {
            self.blank_lines()?;
            if self.keyword("esac") {
                branches.push(only(Body::Words(words)));
                return Ok(Body::Branches(branches));
            }
            self.eat("(");
            while {
                self.blanks();
                words.push(self.word()?);
                self.blanks();
                self.eat("|")
            } {}
            self.expect(")")?;
            branches.push(self.list()?);
            let _ = self.eat(";;&") || self.eat(";;") || self.eat(";&");
        }
    }

    fn each(&mut self) -> Parsed<Body> {
        self.blanks();
        let mut body = Script::new();
        let variable = if self.eat("((") {
            body = only(Body::Words(vec![self.arithmetic()?]));
            None
        } else {
            let name = self.take_while(|c| !ends_word(c)).to_owned();
            self.blank_lines()?;
            let words = if self.keyword("in") {
                self.words()?
            } else {
                vec![vec![super::word::variable("@", true)]]
            };
            Some((name, words))
        };
        self.blanks();
        self.eat(";");
        self.blank_lines()?;
        self.expect("do")?;
        body.extend(self.list_until("done")?);
        Ok(Body::Loop { variable, body })
    }
}
