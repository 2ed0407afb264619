//! The syntax of a condition.

use baton_core::text;
use serde_json::Value;

/// The most characters in a condition.
const LENGTH_LIMIT: usize = 1000;
/// The most brackets and negations around a value.
const DEPTH_LIMIT: usize = 20;

/// From the loosest to the tightest. Of two that begin alike, the longer comes first.
const OPERATORS: [&[(&str, Operator)]; 3] = [
    &[("||", Operator::Or)],
    &[("&&", Operator::And)],
    &[
        ("==", Operator::Equal),
        ("!=", Operator::NotEqual),
        ("<=", Operator::AtMost),
        (">=", Operator::AtLeast),
        ("<", Operator::Less),
        (">", Operator::Greater),
        ("contains", Operator::Contains),
    ],
];

#[derive(Clone, Debug)]
pub(super) enum Expression {
    Literal(Value),
    /// The steps after `event`.
    Path(Vec<String>),
    Not(Box<Expression>),
    Binary(Operator, Box<[Expression; 2]>),
}

#[derive(Clone, Copy, Debug)]
pub(super) enum Operator {
    Or,
    And,
    Equal,
    NotEqual,
    Less,
    AtMost,
    Greater,
    AtLeast,
    Contains,
}

impl Expression {
    pub fn parse(text: &str) -> Result<Self, String> {
        if text.chars().count() > LENGTH_LIMIT {
            return Err(format!("it is over {LENGTH_LIMIT} characters"));
        }
        let mut parser = Parser { rest: text, depth: 0 };
        let expression = parser.binary(0)?;
        if parser.rest.trim().is_empty() {
            Ok(expression)
        } else {
            Err(parser.wanted("an operator"))
        }
    }

    pub fn is_path(&self, wanted: &[&str]) -> bool {
        matches!(self, Self::Path(path) if path == wanted)
    }

    pub fn paths(&self) -> Vec<&Vec<String>> {
        match self {
            Self::Literal(_) => Vec::new(),
            Self::Path(path) => vec![path],
            Self::Not(inner) => inner.paths(),
            Self::Binary(_, sides) => sides.iter().flat_map(Self::paths).collect(),
        }
    }
}

struct Parser<'a> {
    rest: &'a str,
    depth: usize,
}

impl Parser<'_> {
    fn take(&mut self, token: &str) -> bool {
        self.rest.trim_start().strip_prefix(token).map(|rest| self.rest = rest).is_some()
    }

    fn expect(&mut self, token: &str) -> Result<(), String> {
        if self.take(token) { Ok(()) } else { Err(self.wanted(&format!("`{token}`"))) }
    }

    fn wanted(&self, what: &str) -> String {
        match self.rest.trim() {
            "" => format!("it ends before {what}"),
            rest => format!("{what} should come before `{}`", text::gist(rest, 20)),
        }
    }

    fn binary(&mut self, level: usize) -> Result<Expression, String> {
        let Some(operators) = OPERATORS.get(level) else { return self.operand() };
        let mut left = self.binary(level + 1)?;
        while let Some((_, operator)) = operators.iter().find(|(token, _)| self.take(token)) {
            left = Expression::Binary(*operator, Box::new([left, self.binary(level + 1)?]));
        }
        Ok(left)
    }

    fn operand(&mut self) -> Result<Expression, String> {
        if self.depth > DEPTH_LIMIT {
            return Err(format!("it is nested over {DEPTH_LIMIT} deep"));
        }
        self.depth += 1;
        let operand = self.nested_operand();
        self.depth -= 1;
        operand
    }

    fn nested_operand(&mut self) -> Result<Expression, String> {
        if self.take("!") {
            Ok(Expression::Not(Box::new(self.operand()?)))
        } else if self.take("(") {
            let inner = self.binary(0)?;
            self.expect(")").map(|()| inner)
        } else if self.take("contains(") {
            let whole = self.binary(0)?;
            self.expect(",")?;
            let sides = Box::new([whole, self.binary(0)?]);
            self.expect(")").map(|()| Expression::Binary(Operator::Contains, sides))
        } else if let Some(quote) = ["'", "\""].into_iter().find(|quote| self.take(quote)) {
            let (text, rest) = self.rest.split_once(quote).ok_or("a quote is not closed")?;
            self.rest = rest;
            Ok(Expression::Literal(text.into()))
        } else {
            self.word()
        }
    }

    fn word(&mut self) -> Result<Expression, String> {
        let text = self.rest.trim_start();
        let is_part = |c: char| c.is_alphanumeric() || "_-.[]".contains(c);
        let (word, rest) = text.split_at(text.find(|c| !is_part(c)).unwrap_or(text.len()));
        if word.is_empty() {
            return Err(self.wanted("a value"));
        }
        self.rest = rest;
        let mut steps = word.split(['.', '[', ']']).filter(|step| !step.is_empty());
        if matches!(steps.next(), Some("event" | "trigger")) {
            return Ok(Expression::Path(steps.map(str::to_owned).collect()));
        }
        serde_json::from_str(word).map(Expression::Literal).map_err(|_| {
            format!("`{}` is neither a path in `event` nor a text in quotes", text::gist(word, 40))
        })
    }
}
