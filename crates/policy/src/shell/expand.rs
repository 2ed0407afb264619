//! Expands words into the arguments that they may become.

use std::path::Path;

use super::state::{Values, cost_of, unknown};
use super::syntax::{
    CLOSE, COMMA, DECLARING, GLOB, OPEN, SPLIT, Word, WordPart, is_name, plain_text,
};
use super::walker::Walker;
use crate::words::{UNKNOWN, in_list};

/// One argument of a command. Its text may contain `UNKNOWN`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct Arg {
    pub text: String,
    /// Whether the shell would expand the argument's wildcards.
    pub glob: bool,
}

impl Arg {
    pub fn new(text: impl Into<String>) -> Self {
        Self { text: text.into(), glob: false }
    }

    /// Makes an argument from text, replacing the parser's marker characters.
    pub fn unmarked(text: &str) -> Self {
        let plain = text.chars().filter_map(|c| match c {
            GLOB => None,
            SPLIT => Some(' '),
            OPEN => Some('{'),
            COMMA => Some(','),
            CLOSE => Some('}'),
            c => Some(c),
        });
        Self { text: plain.collect(), glob: text.contains(GLOB) }
    }

    /// Treats the value of a command's variable as an argument, unless it is a search path.
    pub fn from_variable(name: &str, value: &str) -> Option<Self> {
        (!name.ends_with("PATH") || !value.contains(':')).then(|| Self::unmarked(value))
    }

    /// Splits `NAME=VALUE` into its name and its value.
    pub fn assignment(&self) -> Option<(&str, &str)> {
        self.text.split_once('=').filter(|(name, _)| is_name(name))
    }

    pub fn marked(&self) -> String {
        if self.glob { format!("{GLOB}{}", self.text) } else { self.text.clone() }
    }

    pub fn with(&self, text: impl Into<String>) -> Self {
        Self { text: text.into(), glob: self.glob }
    }
}

pub(super) fn texts(args: &[Arg]) -> Vec<String> {
    args.iter().map(|arg| arg.text.clone()).collect()
}

pub(super) fn text_of(path: &Path) -> String {
    path.to_str().map_or(UNKNOWN.into(), str::to_owned)
}

/// How many combinations of its words' values a command is tried with. Beyond that, each value of
/// a later word is still tried once.
const MAX_COMBINATIONS: usize = 128;

impl Walker<'_, '_> {
    /// Returns the argument lists that words may expand to, which cover each value of each word.
    pub fn commands(&mut self, words: &[Word]) -> Vec<Vec<Arg>> {
        let declares =
            words.first().and_then(plain_text).is_some_and(|name| in_list(name, DECLARING));
        let mut combinations = 1;
        let mut choices = Vec::new();
        for word in words {
            let values = match word.first() {
                Some(WordPart::Text(text)) if declares && text.contains('=') => {
                    self.expand(word, has_array(word) || word.iter().any(opens_brace))
                }
                _ => self.values(word),
            };
            let is_combined = combinations * values.len() <= MAX_COMBINATIONS;
            let stride = if is_combined { combinations } else { 1 };
            combinations *= if is_combined { values.len() } else { 1 };
            choices.push((values, stride, word.iter().any(keeps_empty_word)));
        }
        let mut commands = Vec::new();
        for round in
            0..choices.iter().map(|(values, ..)| values.len()).fold(combinations, usize::max)
        {
            let mut args = Vec::new();
            for (values, stride, keeps_empty) in &choices {
                for text in self.braces(&values[round / stride % values.len()]) {
                    let is_kept =
                        |field: &&str| !field.is_empty() || *keeps_empty && text.is_empty();
                    args.extend(text.split(SPLIT).filter(is_kept).map(Arg::unmarked));
                }
            }
            commands.push(args);
            if !self.spend(words.len()) {
                return Vec::new();
            }
        }
        commands
    }

    /// Returns a word's possible values, with the parser's marker characters still in them.
    pub fn values(&mut self, word: &Word) -> Values {
        self.expand(word, true)
    }

    /// Returns the values that a word gives to a variable. Only an array's are split.
    pub fn assigned(&mut self, word: &Word) -> Values {
        if has_array(word) {
            return self.values(word);
        }
        self.expand(word, false).iter().map(|value| Arg::unmarked(value).marked()).collect()
    }

    pub fn texts(&mut self, word: &Word) -> Values {
        self.expand(word, false).iter().map(|value| Arg::unmarked(value).text).collect()
    }

    pub fn expand(&mut self, word: &Word, splits: bool) -> Values {
        let mut values = vec![String::new()];
        for (index, part) in word.iter().enumerate() {
            let starts_path =
                matches!(word.get(index + 1), Some(WordPart::Text(text)) if text.starts_with('/'));
            let ends = self.part(part, splits, starts_path);
            if let [end] = &ends[..] {
                values.iter_mut().for_each(|value| value.push_str(end));
                self.spend(values.len() * cost_of(&ends));
            } else if self.spend(cost_of(&values) * ends.len() + cost_of(&ends) * values.len()) {
                values = values
                    .iter()
                    .flat_map(|start| ends.iter().map(move |end| format!("{start}{end}")))
                    .collect();
            }
            if self.exhausted() {
                return unknown();
            }
        }
        values
    }

    /// Returns the output of `<(…)`, if that is the whole word.
    pub fn process_output(&mut self, word: &Word) -> Option<Values> {
        let [WordPart::Process(script)] = &word[..] else { return None };
        Some(self.in_subshell(|walk| walk.script(script, &unknown())))
    }

    fn part(&mut self, part: &WordPart, splits: bool, starts_path: bool) -> Values {
        match part {
            WordPart::Text(text) => vec![text.clone()],
            WordPart::Tilde(user) => match user.as_str() {
                "" => self.variable("HOME").unwrap_or_else(unknown),
                "+" => self.folders(),
                user if self.run.env.get("USER") == Some(user) => {
                    vec![text_of(&self.run.home)]
                }
                _ => unknown(),
            },
            WordPart::Variable { name, modifier, quoted } => {
                self.parameter(name, modifier.as_ref(), splits && !quoted, starts_path)
            }
            WordPart::Output { script, quoted } => {
                let output = self.in_subshell(|walk| walk.script(script, &unknown()));
                let output =
                    output.iter().map(|text| text.trim_end_matches('\n').to_owned()).collect();
                if splits && !quoted { self.split_fields(output) } else { output }
            }
            WordPart::Process(script) => {
                self.in_subshell(|walk| walk.script(script, &unknown()));
                vec!["/dev/fd/63".to_owned()]
            }
            WordPart::Number(word) => {
                self.values(word);
                vec!["0".to_owned()]
            }
            WordPart::Array(words) => {
                let items = self.commands(words).concat();
                vec![items.iter().map(|item| format!("{SPLIT}{}", item.marked())).collect()]
            }
            WordPart::Unknown(word) => {
                self.values(word);
                unknown()
            }
        }
    }

    pub fn folders(&self) -> Values {
        self.state.cwds.iter().map(|cwd| cwd.as_deref().map_or(UNKNOWN.into(), text_of)).collect()
    }
}

fn opens_brace(part: &WordPart) -> bool {
    matches!(part, WordPart::Text(text) if text.contains(OPEN))
}

fn has_array(word: &Word) -> bool {
    word.iter().any(|part| matches!(part, WordPart::Array(_)))
}

/// A word of nothing but unquoted expansions is dropped if it is empty.
fn keeps_empty_word(part: &WordPart) -> bool {
    match part {
        WordPart::Variable { quoted, .. } | WordPart::Output { quoted, .. } => *quoted,
        WordPart::Text(text) => text.is_empty(),
        _ => true,
    }
}
