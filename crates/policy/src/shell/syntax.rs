//! A shell line as a tree that keeps only what decides which commands run, and with what.

use std::cell::OnceCell;
use std::rc::Rc;

/// Markers for the characters that are special only without quotes. With `UNKNOWN`, they are
/// the first six control characters, and the parser treats any in its input as unknown text.
pub(super) const SPLIT: char = '\u{1}';
pub(super) const GLOB: char = '\u{2}';
pub(super) const OPEN: char = '\u{3}';
pub(super) const COMMA: char = '\u{4}';
pub(super) const CLOSE: char = '\u{5}';

/// The commands whose arguments are assignments.
pub(super) const DECLARING: &str = "export declare typeset local readonly";

pub(super) type Script = Vec<(Connector, Pipeline)>;
pub(super) type Pipeline = Vec<Command>;
pub(super) type Word = Vec<WordPart>;

/// How a pipeline is joined to the one before it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Connector {
    Sequence,
    And,
    Or,
}

pub(super) struct Command {
    pub body: Body,
    pub redirects: Vec<Redirect>,
}

pub(super) enum Body {
    Simple {
        assigns: Vec<(String, Word)>,
        words: Vec<Word>,
    },
    Subshell(Script),
    Group(Script),
    /// Scripts that may or may not run: the parts of `case`.
    Branches(Vec<Script>),
    /// Each condition with the script that it guards, and the script after `else`.
    If(Vec<(Script, Script)>, Script),
    Function {
        name: String,
        body: Rc<Script>,
    },
    Loop {
        variable: Option<(String, Vec<Word>)>,
        body: Script,
    },
    /// Words that are only expanded, as in `[[ … ]]`.
    Words(Vec<Word>),
}

pub(super) enum Redirect {
    Read(Word),
    Write(Word),
    /// `>&`, which takes a descriptor or a file.
    Duplicate(Word),
    /// A here-string, or a here-document, whose text comes after the line ends.
    Here(Rc<OnceCell<Word>>),
}

pub(super) enum WordPart {
    Text(String),
    /// `~` and what follows it up to a slash.
    Tilde(String),
    Variable {
        name: String,
        modifier: Option<Modifier>,
        quoted: bool,
    },
    Output {
        script: Script,
        quoted: bool,
    },
    /// `<(…)` or `>(…)`.
    Process(Script),
    /// Arithmetic, whose parts may hold substitutions.
    Number(Word),
    Array(Vec<Word>),
    Unknown(Word),
}

pub(super) enum Modifier {
    /// `${name:-word}`.
    Fallback(Word),
    /// `${name:=word}`.
    Assign(Word),
    /// `${name[@]}` and `$@`.
    Items,
    /// `${name[*]}` and `$*`.
    JoinedItems,
    /// `${name%word}`.
    RemoveSuffix(Word),
}

impl From<Body> for Command {
    fn from(body: Body) -> Self {
        Self { body, redirects: Vec::new() }
    }
}

pub(super) fn script_of(body: Body) -> Script {
    vec![(Connector::Sequence, vec![body.into()])]
}

pub(super) fn in_name(c: char) -> bool {
    c.is_ascii_alphanumeric() || c == '_'
}

pub(super) fn is_name(text: &str) -> bool {
    !text.is_empty() && !text.starts_with(|c: char| c.is_ascii_digit()) && text.chars().all(in_name)
}

pub(super) fn variable(name: &str, quoted: bool) -> WordPart {
    let (name, modifier) = match name {
        "@" => (name, Some(Modifier::Items)),
        "*" => ("@", Some(Modifier::JoinedItems)),
        _ if let Some(array) = name.strip_suffix("[@]") => (array, Some(Modifier::Items)),
        _ if let Some(array) = name.strip_suffix("[*]") => (array, Some(Modifier::JoinedItems)),
        _ => (name, None),
    };
    WordPart::Variable { name: name.to_owned(), modifier, quoted }
}

/// Returns a word's text, if nothing in it is expanded.
pub(super) fn plain_text(word: &Word) -> Option<&str> {
    match &word[..] {
        [WordPart::Text(text)] => Some(text),
        _ => None,
    }
}
