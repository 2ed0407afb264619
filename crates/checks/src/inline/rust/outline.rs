//! Rust source as nested lists of items, statements, fields and match arms.

use std::ops::Range;

use super::attributes::Attribute;
use super::examples::{Example, examples};
use super::tokens::{Kind, Token, normalized};

/// Keywords whose item ends with its block or with `;`.
const ITEMS: [&str; 8] = ["fn", "mod", "impl", "struct", "enum", "union", "trait", "macro_rules"];
/// Keywords whose item or statement ends only with `;`.
const BINDINGS: [&str; 6] = ["use", "let", "const", "static", "type", "crate"];
/// A macro with one of these names replaces the one that tests check with.
const ASSERTIONS: [&str; 4] = ["assert", "assert_eq", "assert_ne", "assert_matches"];

/// The attributes and doc comments before an item, or the inner ones at the start of a scope.
pub struct Header<'a> {
    pub start: usize,
    pub end: usize,
    pub attributes: Vec<Attribute<'a>>,
    pub examples: Vec<Example>,
    pub inner: bool,
}

impl<'a> Header<'a> {
    /// Reads a header from the front of `tokens`, and returns the tokens after it too.
    fn parse(mut tokens: &'a [Token<'a>], start: usize, inner: bool) -> (Self, &'a [Token<'a>]) {
        let (mut attributes, mut docs, mut end) = (Vec::new(), Vec::new(), start);
        let (doc, length) = if inner { (Kind::InnerDoc, 3) } else { (Kind::OuterDoc, 2) };
        while let Some(first) = tokens.first() {
            let group = tokens.get(length - 1).filter(|group| group.kind == Kind::Group(b'['));
            if first.kind == doc {
                docs.push(first);
                (end, tokens) = (first.end(), &tokens[1..]);
            } else if let Some(group) = group
                && first.text == "#"
                && (!inner || tokens[1].text == "!")
            {
                let range = first.start..group.end();
                attributes.push(Attribute { range, tokens: &group.children });
                (end, tokens) = (group.end(), &tokens[length..]);
            } else {
                break;
            }
        }
        (Self { start, end, attributes, examples: examples(&docs), inner }, tokens)
    }

    pub fn requires_test(&self) -> bool {
        self.attributes.iter().any(Attribute::requires_test)
    }

    pub fn switches(&self) -> impl Iterator<Item = &Attribute<'a>> {
        self.attributes.iter().filter(|attribute| attribute.is_switch())
    }

    fn fingerprint(&self) -> String {
        let examples = self.examples.iter().map(|example| example.comment("///"));
        self.switches().map(Attribute::normalized).chain(examples).collect()
    }
}

/// A file, or what is between a pair of brackets.
pub struct Scope<'a> {
    pub header: Header<'a>,
    pub nodes: Vec<Node<'a>>,
    pub end: usize,
    /// Whether commas separate the nodes.
    pub is_list: bool,
}

impl<'a> Scope<'a> {
    pub fn parse(tokens: &'a [Token<'a>], inside: Range<usize>) -> Self {
        let (header, mut rest) = Header::parse(tokens, inside.start, true);
        let mut nodes = Vec::new();
        while !rest.is_empty() {
            let node = Node::parse(rest);
            rest = &rest[node.tokens.len()..];
            nodes.push(node);
        }
        let is_list = nodes.iter().any(|node| node.ends_with(","));
        Self { header, nodes, end: inside.end, is_list }
    }

    /// All that concerns tests in this scope, as a text that is empty if nothing does.
    pub fn fingerprint(&self) -> String {
        let nodes = self.nodes.iter().map(|node| node.fingerprint.as_str());
        self.header.fingerprint() + &nodes.collect::<String>()
    }

    /// Every node at any depth.
    pub fn descendants(&self) -> Vec<&Node<'a>> {
        let mut all = Vec::new();
        for node in &self.nodes {
            all.push(node);
            all.extend(node.scopes.iter().flat_map(Scope::descendants));
        }
        all
    }
}

/// An item, statement, field, argument or match arm.
pub struct Node<'a> {
    pub header: Header<'a>,
    /// All of its tokens, of which there is at least one.
    pub tokens: &'a [Token<'a>],
    /// Its tokens after the header and the visibility.
    pub code: &'a [Token<'a>],
    /// The keyword that says what it declares, or empty.
    pub keyword: &'a str,
    pub name: String,
    pub scopes: Vec<Scope<'a>>,
    /// Whether it exists only for tests.
    pub is_test: bool,
    /// All that concerns tests in this node, as a text that is empty if nothing does.
    pub fingerprint: String,
}

impl<'a> Node<'a> {
    fn parse(tokens: &'a [Token<'a>]) -> Self {
        let (header, rest) = Header::parse(tokens, tokens[0].start, false);
        let rest = match rest {
            [word, group, rest @ ..] if word.text == "pub" && is_restriction(group) => rest,
            [word, rest @ ..] if word.text == "pub" => rest,
            _ => rest,
        };
        let (keyword, after_keyword) = keyword(rest);
        let code = &rest[..length(rest, keyword)];
        let tokens = &tokens[..tokens.len() - rest.len() + code.len()];
        let groups = code.iter().filter(|token| matches!(token.kind, Kind::Group(_)));
        let scopes = groups.map(|group| {
            let closed = usize::from(group.text.ends_with([')', ']', '}']));
            let scope = Scope::parse(&group.children, group.start + 1..group.end() - closed);
            Scope { is_list: scope.is_list || !group.is_block(), ..scope }
        });
        let mut node = Self {
            header,
            tokens,
            code,
            keyword,
            name: name(keyword, code.get(after_keyword..).unwrap_or_default()),
            scopes: scopes.collect(),
            is_test: false,
            fingerprint: String::new(),
        };
        node.is_test = node.exists_for_tests();
        node.fingerprint = if node.is_test {
            normalized(tokens)
        } else {
            let scopes: String = node.scopes.iter().map(Scope::fingerprint).collect();
            node.header.fingerprint() + &scopes
        };
        node
    }

    fn exists_for_tests(&self) -> bool {
        let holds_tests = || self.body().is_some_and(|s| s.nodes.iter().any(Node::is_test_fn));
        self.header.requires_test()
            || self.is_test_fn()
            || match self.keyword {
                "mod" => {
                    self.body().is_some_and(|body| body.header.requires_test())
                        || (self.name == "tests" && holds_tests())
                }
                "macro_rules" => ASSERTIONS.contains(&self.name.as_str()),
                "" => self.code.iter().any(|token| token.text == "!") && holds_tests(),
                _ => false,
            }
    }

    pub fn is_test_fn(&self) -> bool {
        self.keyword == "fn" && self.header.attributes.iter().any(Attribute::marks_test)
    }

    /// Whether it is a test function or contains one.
    pub fn has_test_fn(&self) -> bool {
        self.is_test_fn() || self.scopes.iter().flat_map(|s| &s.nodes).any(Node::has_test_fn)
    }

    pub fn body(&self) -> Option<&Scope<'a>> {
        self.scopes.last()
    }

    pub fn range(&self) -> Range<usize> {
        self.header.start..self.tokens.last().map_or(self.header.end, Token::end)
    }

    pub fn ends_with(&self, mark: &str) -> bool {
        self.code.last().is_some_and(|last| last.text.ends_with(mark))
    }

    /// Its tokens before its first block.
    pub fn signature(&self) -> &'a [Token<'a>] {
        self.code.split(Token::is_block).next().unwrap_or_default()
    }

    /// Whether both declare the same name, or start alike where they declare none.
    pub fn is_named_like(&self, other: &Self) -> bool {
        (self.keyword, &self.name) == (other.keyword, &other.name)
    }
}

/// Whether this is the `(crate)` of `pub(crate)`, rather than a tuple type.
fn is_restriction(group: &Token) -> bool {
    let first = group.children.first().map(|token| token.text);
    matches!(first, Some("crate" | "super" | "self" | "in"))
}

/// The keyword that says what `code` declares, and the position after it.
fn keyword<'a>(code: &[Token<'a>]) -> (&'a str, usize) {
    for (at, token) in code.iter().enumerate() {
        let next = code.get(at + 1).map_or("", |next| next.text);
        let qualifies = match token.text {
            "const" => matches!(next, "fn" | "unsafe" | "async" | "extern"),
            "async" | "unsafe" | "default" | "extern" | "safe" => true,
            text => at > 0 && text.starts_with('"'),
        };
        if !qualifies {
            let declares = ITEMS.contains(&token.text) || BINDINGS.contains(&token.text);
            let is_use_of_name = matches!(token.text, "crate" | "union")
                && !next.starts_with(|c: char| c.is_alphabetic());
            return if declares && !is_use_of_name { (token.text, at + 1) } else { ("", 0) };
        }
    }
    ("", 0)
}

/// The words outside angle brackets, up to the first token at which `stop` holds.
fn words<'a>(code: &[Token<'a>], stop: impl Fn(&Token) -> bool) -> Vec<&'a str> {
    let (mut words, mut depth) = (Vec::new(), 0_usize);
    for token in code {
        match token.text {
            "<" => depth += 1,
            ">" => depth = depth.saturating_sub(1),
            _ if depth > 0 => {}
            _ if stop(token) => break,
            word if token.kind == Kind::Word && word != "mut" => words.push(word),
            _ => {}
        }
    }
    words
}

fn name(keyword: &str, code: &[Token]) -> String {
    match keyword {
        "use" => normalized(code),
        "impl" => words(code, |token| token.is_block() || token.text == "where").join(" "),
        // The last part of a path names a field, a variant, or the function that is called.
        "" => {
            let path = words(code, |token| token.kind != Kind::Word && token.text != "::");
            let is_path = code.get(1).is_some_and(|token| token.text == "::");
            if is_path { path.last() } else { path.first() }.copied().unwrap_or_default().into()
        }
        _ => words(code, |token| token.is_block()).first().copied().unwrap_or_default().into(),
    }
}

/// How many of the tokens belong to the node that starts them.
fn length(code: &[Token], keyword: &str) -> usize {
    let (mut angles, mut in_parameters) = (0_usize, false);
    for (at, token) in code.iter().enumerate() {
        let before = at.checked_sub(1).map(|at| &code[at]);
        let next = code.get(at + 1).map_or("", |next| next.text);
        match token.text {
            ";" => return at + 1,
            _ if BINDINGS.contains(&keyword) => {}
            "," if keyword.is_empty() && angles == 0 && !in_parameters => return at + 1,
            "<" if !keyword.is_empty() || before.is_some_and(|before| opens(before, token)) => {
                angles += 1;
            }
            ">" => angles = angles.saturating_sub(1),
            "|" | "=>" if in_parameters => in_parameters = false,
            "|" => in_parameters = before.is_none_or(|t| matches!(t.text, ":" | "=" | "move")),
            _ if token.is_block() && keyword.is_empty() => {
                let continues = ["else", ".", "?", ",", ";", "=>", "=", "|", "in"].contains(&next);
                if !continues {
                    return at + 1;
                }
            }
            _ if token.is_block() && angles == 0 => return at + 1,
            _ => {}
        }
    }
    code.len()
}

/// Whether this `<` opens type arguments, rather than comparing.
fn opens(before: &Token, angle: &Token) -> bool {
    before.text == "::"
        || (before.end() == angle.start && before.text.starts_with(char::is_uppercase))
}
