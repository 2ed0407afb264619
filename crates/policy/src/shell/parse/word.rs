//! Words: quotes, escapes, variables and substitutions.

use super::{Parsed, Parser, Unreadable, ends_word};
use crate::shell::syntax::{
    CLOSE, COMMA, Change, GLOB, OPEN, Part, Script, Word, in_name, is_name,
};
use crate::step::HOLE;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Quoting {
    Double,
    Heredoc,
}

fn plain(c: char) -> char {
    if c <= CLOSE { HOLE } else { c }
}

pub(super) fn literal(text: &str) -> String {
    text.chars().map(plain).collect()
}

pub(super) fn variable(name: &str, quoted: bool) -> Part {
    Part::Variable { name: name.to_owned(), change: None, quoted }
}

fn push(word: &mut Word, c: char) {
    match word.last_mut() {
        Some(Part::Text(text)) => text.push(c),
        _ => word.push(Part::Text(c.into())),
    }
}

impl Parser<'_> {
    fn at_process(&self) -> bool {
        self.rest.starts_with("<(") || self.rest.starts_with(">(")
    }

    pub(super) fn at_word(&self) -> bool {
        self.peek().is_some_and(|c| !ends_word(c)) || self.at_process()
    }

    pub(super) fn words(&mut self) -> Parsed<Vec<Word>> {
        let mut words = Vec::new();
        self.blanks();
        while self.at_word() {
            words.push(self.word()?);
            self.blanks();
        }
        Ok(words)
    }

    pub(super) fn word(&mut self) -> Parsed<Word> {
        self.count_word()?;
        let mut word = Word::new();
        self.tilde(&mut word);
        while self.at_word() {
            match self.next()? {
                '<' | '>' => {
                    self.expect("(")?;
                    word.push(Part::Process(self.substitution()?));
                }
                '=' if self.eat("(") => {
                    push(&mut word, '=');
                    word.push(self.array()?);
                }
                '=' => {
                    push(&mut word, '=');
                    self.tilde(&mut word);
                }
                // An extended pattern is taken as the widest one.
                '?' | '*' | '+' | '@' | '!' if self.eat("(") => {
                    self.take_while(|c| !"()$`'\"\\<>\n".contains(c));
                    self.expect(")")?;
                    word.push(Part::Text(format!("{GLOB}*")));
                }
                '{' => push(&mut word, OPEN),
                ',' => push(&mut word, COMMA),
                '}' => push(&mut word, CLOSE),
                c => self.unquoted(c, &mut word)?,
            }
        }
        Ok(word)
    }

    fn tilde(&mut self, word: &mut Word) {
        let start = self.rest;
        if self.eat("~") {
            let user = self.take_while(|c| in_name(c) || "+-.".contains(c));
            if self.peek().is_none_or(|c| ends_word(c) || "/}:".contains(c)) {
                return word.push(Part::Tilde(user.to_owned()));
            }
        }
        self.rest = start;
    }

    fn unquoted(&mut self, c: char, word: &mut Word) -> Parsed<()> {
        match c {
            '\\' if self.eat("\n") => {}
            '\\' => push(word, plain(self.next().unwrap_or('\\'))),
            '\'' => {
                self.count_word()?;
                word.push(Part::Text(literal(self.take_while(|c| c != '\''))));
                self.expect("'")?;
            }
            '"' => word.extend(self.quoted(Quoting::Double)?),
            '$' if self.eat("'") => word.push(Part::Text(self.escapes()?)),
            '$' if self.peek() == Some('"') => {}
            '$' => word.push(self.dollar(false)?),
            '`' => word.push(self.backquotes(false)?),
            '*' | '?' | '[' => [GLOB, c].into_iter().for_each(|c| push(word, c)),
            c => push(word, plain(c)),
        }
        Ok(())
    }

    pub(super) fn quoted(&mut self, quoting: Quoting) -> Parsed<Word> {
        self.count_word()?;
        let mut word = vec![Part::Text(String::new())];
        while quoting == Quoting::Double || !self.rest.is_empty() {
            match self.next()? {
                '"' if quoting == Quoting::Double => break,
                '\\' if self.eat("\n") => {}
                '\\' if self.rest.starts_with(['$', '`', '\\']) => push(&mut word, self.next()?),
                '\\' if quoting == Quoting::Double && self.eat("\"") => push(&mut word, '"'),
                '$' => word.push(self.dollar(true)?),
                '`' => word.push(self.backquotes(true)?),
                c => push(&mut word, plain(c)),
            }
        }
        Ok(word)
    }

    /// The text of `$'…'`.
    fn escapes(&mut self) -> Parsed<String> {
        let mut text = String::new();
        loop {
            let c = match self.next()? {
                '\'' => return Ok(text),
                '\\' if self.peek().is_some_and(|c| c.is_digit(8)) => self.code_point(8, 3),
                '\\' => match self.next()? {
                    'x' => self.code_point(16, 2),
                    'u' => self.code_point(16, 4),
                    'U' => self.code_point(16, 8),
                    'n' => '\n',
                    't' => '\t',
                    c @ ('\\' | '\'' | '"') => c,
                    _ => HOLE,
                },
                c => c,
            };
            text.push(plain(c));
        }
    }

    fn code_point(&mut self, radix: u32, most: usize) -> char {
        let length = self.rest.chars().take(most).take_while(|c| c.is_digit(radix)).count();
        let (digits, rest) = self.rest.split_at(length);
        self.rest = rest;
        u32::from_str_radix(digits, radix).ok().and_then(char::from_u32).unwrap_or(HOLE)
    }

    fn dollar(&mut self, quoted: bool) -> Parsed<Part> {
        self.count_word()?;
        while self.eat("\\\n") {}
        Ok(match self.peek() {
            _ if self.eat("((") => Part::Number(self.arithmetic()?),
            _ if self.eat("(") => Part::Output { script: self.substitution()?, quoted },
            _ if self.eat("{") => self.deeper(|parser| parser.parameter(quoted))?,
            Some('$' | '?' | '!' | '#' | '-') => self.next().map(|_| Part::Number(Word::new()))?,
            Some('0'..='9' | '@' | '*') => variable(&self.next()?.to_string(), quoted),
            Some(c) if in_name(c) => variable(self.take_while(in_name), quoted),
            _ => Part::Text("$".to_owned()),
        })
    }

    /// What follows `${`.
    fn parameter(&mut self, quoted: bool) -> Parsed<Part> {
        // Newer shells run the commands in `${ …; }`.
        if self.rest.starts_with([' ', '\t', '\n', '|']) {
            return Err(Unreadable);
        }
        let name = self.take_while(|c| in_name(c) || c == '@');
        let _ = self.eat("[@]") || self.eat("[*]");
        let operator = ["}", ":-", "-", ":=", "=", ":?", "?", "%%", "%"]
            .into_iter()
            .find(|text| self.eat(text));
        if operator == Some("}") {
            return Ok(variable(name, quoted));
        }
        let mut word = Word::new();
        self.tilde(&mut word);
        while !self.eat("}") {
            match self.next()? {
                // Whether this quote hides what follows depends on the operator and on the shell.
                '\'' if quoted => {
                    self.take_while(|c| !"'$`\"}".contains(c));
                    self.expect("'")?;
                    push(&mut word, HOLE);
                }
                '<' | '>' if !quoted && self.eat("(") => {
                    word.push(Part::Process(self.substitution()?))
                }
                c => self.unquoted(c, &mut word)?,
            }
        }
        for part in &mut word {
            if let Part::Variable { quoted: inner, .. } | Part::Output { quoted: inner, .. } = part
            {
                *inner |= quoted;
            }
        }
        let change = match operator {
            _ if !is_name(name) && name.parse::<u8>().is_err() => return Ok(Part::Unknown(word)),
            Some(":-" | "-" | ":=" | "=") => Change::Fallback(word),
            Some(":?" | "?") => Change::Fallback(vec![Part::Unknown(word)]),
            Some("%") => Change::CutEnd(word),
            _ => return Ok(Part::Unknown(word)),
        };
        Ok(Part::Variable { name: name.to_owned(), change: Some(change), quoted })
    }

    /// What follows `((`.
    pub(super) fn arithmetic(&mut self) -> Parsed<Word> {
        self.deeper(|parser| {
            let (mut word, mut open) = (Word::new(), 0_usize);
            loop {
                match parser.next()? {
                    '(' => open += 1,
                    ')' if open > 0 => open -= 1,
                    ')' => return parser.expect(")").map(|()| word),
                    '$' => word.push(parser.dollar(true)?),
                    '`' => word.push(parser.backquotes(true)?),
                    '\'' | '\\' => return Err(Unreadable),
                    '"' => word.extend(parser.quoted(Quoting::Double)?),
                    _ => {}
                }
            }
        })
    }

    /// What follows `=(`.
    pub(super) fn array(&mut self) -> Parsed<Part> {
        self.deeper(|parser| {
            let mut words = parser.words()?;
            while parser.peek() == Some('\n') {
                parser.blank_lines()?;
                words.extend(parser.words()?);
            }
            parser.expect(")").map(|()| Part::Array(words))
        })
    }

    fn substitution(&mut self) -> Parsed<Script> {
        let outer = std::mem::take(&mut self.heredocs);
        let script = self.list_until(")")?;
        std::mem::replace(&mut self.heredocs, outer).is_empty().then_some(script).ok_or(Unreadable)
    }

    fn backquotes(&mut self, quoted: bool) -> Parsed<Part> {
        let mut text = String::new();
        loop {
            match self.next()? {
                '`' => break,
                '\\' if self.rest.starts_with(['$', '`', '\\']) => text.push(self.next()?),
                '\\' if quoted && self.eat("\"") => text.push('"'),
                c => text.push(c),
            }
        }
        Ok(Part::Output { script: self.within(&text, |inner| inner.list())?, quoted })
    }
}
