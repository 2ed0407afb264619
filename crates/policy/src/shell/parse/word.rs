//! Words: quotes, escapes, variables and substitutions.

use super::parser::{ParseError, Parsed, Parser, ends_word};
use crate::shell::syntax::{
    CLOSE, COMMA, GLOB, Modifier, OPEN, SPLIT, Script, Word, WordPart, in_name, is_name, variable,
};
use crate::words::UNKNOWN;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Quoting {
    Double,
    Heredoc,
}

fn escape_marker(c: char) -> char {
    if c <= CLOSE { UNKNOWN } else { c }
}

pub(super) fn literal(text: &str) -> String {
    text.chars().map(escape_marker).collect()
}

fn push(word: &mut Word, c: char) {
    match word.last_mut() {
        Some(WordPart::Text(text)) => text.push(c),
        _ => word.push(WordPart::Text(c.into())),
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
        self.skip_blanks();
        while self.at_word() {
            words.push(self.word()?);
            self.skip_blanks();
        }
        Ok(words)
    }

    pub(super) fn word(&mut self) -> Parsed<Word> {
        self.count_word()?;
        let mut word = Word::new();
        self.tilde(&mut word);
        let mut is_known = true;
        while self.at_word() {
            is_known &= !self.at_name_that_braces_extend();
            match self.next()? {
                '<' | '>' => {
                    self.expect("(")?;
                    word.push(WordPart::Process(self.substitution()?));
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
                    word.push(WordPart::Text(format!("{GLOB}*")));
                }
                '{' => push(&mut word, OPEN),
                ',' => push(&mut word, COMMA),
                '}' => push(&mut word, CLOSE),
                c => self.unquoted(c, &mut word)?,
            }
        }
        Ok(if is_known { word } else { vec![WordPart::Unknown(word)] })
    }

    /// Braces are expanded first, so `$x{a,b}` and `{$x,b}a` both name the variable `xa`.
    fn at_name_that_braces_extend(&self) -> bool {
        let Some(name) = self.rest.strip_prefix('$') else { return false };
        let after = name.trim_start_matches(in_name);
        let list = after.chars().take(200).take_while(|c| !ends_word(*c));
        let continues =
            list.skip_while(|c| *c != '}').nth(1).is_some_and(|c| in_name(c) || c == '{');
        after.len() < name.len()
            && (after.starts_with('{') || after.starts_with([',', '}']) && continues)
    }

    fn tilde(&mut self, word: &mut Word) {
        let start = self.rest;
        if self.eat("~") {
            let user = self.take_while(|c| in_name(c) || "+-.".contains(c));
            if self.peek().is_none_or(|c| ends_word(c) || "/}:".contains(c)) {
                return word.push(WordPart::Tilde(user.to_owned()));
            }
        }
        self.rest = start;
    }

    fn unquoted(&mut self, c: char, word: &mut Word) -> Parsed<()> {
        match c {
            '\\' if self.eat("\n") => {}
            '\\' => push(word, escape_marker(self.next().unwrap_or('\\'))),
            '\'' => {
                self.count_word()?;
                word.push(WordPart::Text(literal(self.take_while(|c| c != '\''))));
                self.expect("'")?;
            }
            '"' => word.extend(self.quoted(Quoting::Double)?),
            '$' if self.eat("'") => word.push(WordPart::Text(self.escapes()?)),
            '$' if self.peek() == Some('"') => {}
            '$' => word.push(self.dollar(false)?),
            '`' => word.push(self.backquotes(false)?),
            '*' | '?' | '[' => [GLOB, c].into_iter().for_each(|c| push(word, c)),
            c => push(word, escape_marker(c)),
        }
        Ok(())
    }

    pub(super) fn quoted(&mut self, quoting: Quoting) -> Parsed<Word> {
        self.count_word()?;
        let mut word = vec![WordPart::Text(String::new())];
        while quoting == Quoting::Double || !self.rest.is_empty() {
            match self.next()? {
                '"' if quoting == Quoting::Double => break,
                '\\' if self.eat("\n") => {}
                '\\' if self.rest.starts_with(['$', '`', '\\']) => push(&mut word, self.next()?),
                '\\' if quoting == Quoting::Double && self.eat("\"") => push(&mut word, '"'),
                '$' => word.push(self.dollar(true)?),
                '`' => word.push(self.backquotes(true)?),
                c => push(&mut word, escape_marker(c)),
            }
        }
        Ok(word)
    }

    /// Parses the text of `$'…'`.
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
                    _ => UNKNOWN,
                },
                c => c,
            };
            text.push(escape_marker(c));
        }
    }

    fn code_point(&mut self, radix: u32, most: usize) -> char {
        let length = self.rest.chars().take(most).take_while(|c| c.is_digit(radix)).count();
        let (digits, rest) = self.rest.split_at(length);
        self.rest = rest;
        u32::from_str_radix(digits, radix).ok().and_then(char::from_u32).unwrap_or(UNKNOWN)
    }

    fn dollar(&mut self, quoted: bool) -> Parsed<WordPart> {
        self.count_word()?;
        while self.eat("\\\n") {}
        Ok(match self.peek() {
            _ if self.eat("((") => WordPart::Number(self.arithmetic()?),
            _ if self.eat("(") => WordPart::Output { script: self.substitution()?, quoted },
            _ if self.eat("{") => self.nested(|parser| parser.parameter(quoted))?,
            Some('$' | '?' | '!' | '#' | '-') => {
                self.next().map(|_| WordPart::Number(Word::new()))?
            }
            Some('0'..='9' | '@' | '*') => variable(&self.next()?.to_string(), quoted),
            Some(c) if in_name(c) => variable(self.take_while(in_name), quoted),
            _ => WordPart::Text("$".to_owned()),
        })
    }

    /// Parses the rest of a parameter expansion, after `${`.
    fn parameter(&mut self, quoted: bool) -> Parsed<WordPart> {
        // Newer shells run the commands in `${ …; }`.
        if self.rest.starts_with([' ', '\t', '\n', '|']) {
            return Err(ParseError);
        }
        let name = self.take_while(|c| in_name(c) || c == '@' || c == '*');
        let items = ["[@]", "[*]"].into_iter().find(|text| self.eat(text)).unwrap_or_default();
        let operator = ["}", ":-", "-", ":=", "=", ":?", "?", "%%", "%"]
            .into_iter()
            .find(|text| self.eat(text));
        if operator == Some("}") {
            return Ok(variable(&format!("{name}{items}"), quoted));
        }
        let mut word = Word::new();
        self.tilde(&mut word);
        while !self.eat("}") {
            match self.next()? {
                // Whether this quote hides what follows depends on the operator and on the shell.
                '\'' if quoted => {
                    self.take_while(|c| !"'$`\"}".contains(c));
                    self.expect("'")?;
                    push(&mut word, UNKNOWN);
                }
                '<' | '>' if !quoted && self.eat("(") => {
                    word.push(WordPart::Process(self.substitution()?))
                }
                ' ' | '\t' | '\n' if !quoted => push(&mut word, SPLIT),
                c => self.unquoted(c, &mut word)?,
            }
        }
        for part in &mut word {
            if let WordPart::Variable { quoted: inner, .. }
            | WordPart::Output { quoted: inner, .. } = part
            {
                *inner |= quoted;
            }
        }
        let modifier = match operator {
            _ if !items.is_empty() || !is_name(name) && name.parse::<u8>().is_err() => {
                return Ok(WordPart::Unknown(word));
            }
            Some(":-" | "-") => Modifier::Fallback(word),
            Some(":=" | "=") => Modifier::Assign(word),
            Some(":?" | "?") => Modifier::Fallback(vec![WordPart::Unknown(word)]),
            Some("%") => Modifier::RemoveSuffix(word),
            _ => return Ok(WordPart::Unknown(word)),
        };
        Ok(WordPart::Variable { name: name.to_owned(), modifier: Some(modifier), quoted })
    }

    /// Parses the rest of an arithmetic expression, after `((`.
    pub(super) fn arithmetic(&mut self) -> Parsed<Word> {
        self.nested(|parser| {
            let (mut word, mut open) = (Word::new(), 0_usize);
            loop {
                match parser.next()? {
                    '(' => open += 1,
                    ')' if open > 0 => open -= 1,
                    ')' => return parser.expect(")").map(|()| word),
                    '$' => word.push(parser.dollar(true)?),
                    '`' => word.push(parser.backquotes(true)?),
                    '\'' | '\\' => return Err(ParseError),
                    '"' => word.extend(parser.quoted(Quoting::Double)?),
                    _ => {}
                }
            }
        })
    }

    /// Parses the rest of an array, after `=(`.
    pub(super) fn array(&mut self) -> Parsed<WordPart> {
        self.nested(|parser| {
            let mut words = parser.words()?;
            while parser.peek() == Some('\n') {
                parser.skip_blank_lines()?;
                words.extend(parser.words()?);
            }
            parser.expect(")").map(|()| WordPart::Array(words))
        })
    }

    fn substitution(&mut self) -> Parsed<Script> {
        let outer = std::mem::take(&mut self.heredocs);
        let script = self.list_until(")")?;
        std::mem::replace(&mut self.heredocs, outer).is_empty().then_some(script).ok_or(ParseError)
    }

    fn backquotes(&mut self, quoted: bool) -> Parsed<WordPart> {
        let mut text = String::new();
        loop {
            match self.next()? {
                '`' => break,
                '\\' if self.rest.starts_with(['$', '`', '\\']) => text.push(self.next()?),
                '\\' if quoted && self.eat("\"") => text.push('"'),
                c => text.push(c),
            }
        }
        Ok(WordPart::Output { script: self.parse_inner(&text, |inner| inner.list())?, quoted })
    }
}
