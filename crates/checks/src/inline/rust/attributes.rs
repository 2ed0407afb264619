//! What an attribute has to do with tests.

use std::ops::Range;

use super::tokens::{Kind, Token, flatten, normalized};

pub struct Attribute<'a> {
    pub range: Range<usize>,
    /// The tokens between the square brackets.
    pub tokens: &'a [Token<'a>],
}

impl<'a> Attribute<'a> {
    /// The last part of the attribute's path, such as `test` for `tokio::test`.
    fn name(&self) -> &str {
        let path = self.tokens.iter().take_while(|t| t.kind == Kind::Word || t.text == "::");
        path.last().map_or("", |token| token.text)
    }

    fn arguments(&self) -> &'a [Token<'a>] {
        self.tokens.last().map_or(&[], |group| &group.children)
    }

    /// Whether it makes a function a test.
    pub fn marks_test(&self) -> bool {
        let name = self.name();
        name.ends_with("_test")
            || matches!(name, "test" | "rstest" | "test_case" | "quickcheck" | "proptest" | "bench")
    }

    /// Whether it keeps its item out of every build but those of tests.
    pub fn requires_test(&self) -> bool {
        self.name() == "cfg"
            && self.mentions_test()
            && outside_tests(self.arguments()) == Some(false)
    }

    /// Whether it can make its item differ between tests and other builds.
    pub fn is_switch(&self) -> bool {
        let selects = |token: &Token| matches!(token.text, "cfg" | "path");
        match self.name() {
            "cfg" => self.mentions_test(),
            "cfg_attr" => self.mentions_test() && self.arguments().iter().any(selects),
            _ => false,
        }
    }

    /// Whether its outcome outside tests is known without the features and the target.
    pub fn is_decided(&self) -> bool {
        self.name() == "cfg" && outside_tests(self.arguments()).is_some()
    }

    pub fn is_cfg(&self) -> bool {
        self.name() == "cfg"
    }

    fn mentions_test(&self) -> bool {
        !test_words(self.arguments()).is_empty()
    }

    pub fn normalized(&self) -> String {
        normalized(self.tokens)
    }
}

/// The places where a condition asks whether tests are being built.
pub fn test_words(condition: &[Token]) -> Vec<Range<usize>> {
    let words = flatten(condition).into_iter();
    words.filter(|token| matches!(token.text, "test" | "doctest")).map(Token::range).collect()
}

/// The value of a `cfg` condition in an ordinary build, or `None` if it depends on the build.
fn outside_tests(condition: &[Token]) -> Option<bool> {
    let (name, group) = match condition {
        [word] if matches!(word.text, "test" | "doctest" | "false") => return Some(false),
        [name, group, ..] => (name.text, group),
        _ => return None,
    };
    let parts = group.children.split(|token| token.text == ",").filter(|part| !part.is_empty());
    let values: Vec<_> = parts.map(outside_tests).collect();
    let decisive = match name {
        "not" => return values.first()?.map(|value| !value),
        "any" => true,
        "all" => false,
        _ => return None,
    };
    if values.contains(&Some(decisive)) {
        Some(decisive)
    } else {
        (!values.contains(&None)).then_some(!decisive)
    }
}
