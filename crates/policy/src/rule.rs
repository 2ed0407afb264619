//! Rules and layers, and whether a rule is about a step.

use std::fmt;
use std::path::PathBuf;

use baton_core::call::{Level, RuleId};

use crate::pattern::PathPattern;
use crate::step::{HOLE, Kind, Step, base_name};
use crate::tool::ToolPattern;

/// One policy file.
#[derive(Clone, Debug, Default)]
pub struct Layer {
    pub rules: Vec<Rule>,
    pub default: Option<DefaultLevel>,
    /// A layer that is not trusted can only tighten.
    pub trusted: bool,
}

#[derive(Clone, Debug)]
pub struct DefaultLevel {
    pub level: Level,
    pub origin: Origin,
}

#[derive(Clone, Debug)]
pub struct Rule {
    pub id: RuleId,
    pub matcher: Matcher,
    pub level: Level,
    pub allow_override: bool,
    pub reason: Option<String>,
    pub origin: Origin,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Origin {
    pub file: PathBuf,
    pub line: u64,
}

impl fmt::Display for Origin {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}", self.file.display(), self.line)
    }
}

/// Any entry of a list will do; every list that is not empty must have one.
#[derive(Clone, Debug, Default)]
pub struct Matcher {
    pub tools: Vec<ToolPattern>,
    pub commands: Vec<Phrase>,
    pub contains: Vec<String>,
    pub paths: Vec<PathPattern>,
    pub workflows: Vec<String>,
    pub tags: Vec<String>,
}

/// How surely a rule is about a step. Only an exact fit can relax anything.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Fit {
    No,
    /// It depends on text that can't be read, so a strict rule asks first.
    Maybe,
    /// The rule holds, and so does whatever would hold without it.
    Loose,
    Exact,
}

/// The words of a rule's `command`.
#[derive(Clone, Debug)]
pub struct Phrase(Vec<String>);

impl Phrase {
    pub fn new(text: &str) -> Self {
        Self(text.split_whitespace().map(str::to_owned).collect())
    }

    pub(crate) fn fit(&self, step: &Step) -> Fit {
        let (starts, most) = match step.kind {
            Kind::Wrapper { own } => (own, Fit::Exact),
            Kind::Redirection => (usize::MAX, Fit::Loose),
            Kind::Code | Kind::Unreadable(_) => (usize::MAX, Fit::Maybe),
            _ => (usize::MAX, Fit::Exact),
        };
        let fits = [&step.words, &step.spelled].into_iter().flat_map(|words| {
            (0..words.len().min(starts)).map(|start| self.opens(&words[start..]))
        });
        fits.max().unwrap_or(Fit::No).min(most)
    }

    fn opens(&self, words: &[String]) -> Fit {
        for (index, wanted) in self.0.iter().enumerate() {
            match words.get(index) {
                Some(word) if word.eq_ignore_ascii_case(wanted) => {}
                Some(word) if index == 0 && is_program(wanted, word) => {}
                Some(word) if index > 0 && could_be(word, wanted) => return Fit::Maybe,
                _ => return Fit::No,
            }
        }
        Fit::Exact
    }
}

/// A program is the same with or without its folder.
fn is_program(wanted: &str, word: &str) -> bool {
    let named = |long: &str, short: &str| {
        long.len() > short.len()
            && long.as_bytes()[long.len() - short.len() - 1] == b'/'
            && base_name(long).eq_ignore_ascii_case(short)
    };
    named(wanted, word) || word.starts_with('/') && named(word, wanted)
}

fn could_be(word: &str, wanted: &str) -> bool {
    word.split_once(HOLE).is_some_and(|(known, _)| {
        wanted.get(..known.len()).is_some_and(|start| start.eq_ignore_ascii_case(known))
    })
}
