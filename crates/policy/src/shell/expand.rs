//! Expands words into the arguments that they may become.

use std::path::Path;

use super::state::{Values, cost_of, unknown};
use super::syntax::{CLOSE, COMMA, GLOB, Modifier, OPEN, SPLIT, Word, WordPart, is_name};
use super::walker::Walker;
use crate::words::UNKNOWN;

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

impl Walker<'_, '_> {
    /// Returns the argument lists that words may expand to, which cover each value of each word.
    pub fn commands(&mut self, words: &[Word]) -> Vec<Vec<Arg>> {
        let values: Vec<Values> = words.iter().map(|word| self.values(word)).collect();
        let mut commands = Vec::new();
        for round in 0..values.iter().map(Vec::len).max().unwrap_or(0) {
            let mut args = Vec::new();
            for value in values.iter().map(|values| &values[round % values.len()]) {
                for field in
                    value.split(SPLIT).filter(|field| !field.is_empty() || !value.contains(SPLIT))
                {
                    self.braces(field, &mut args);
                }
            }
            commands.push(args);
            if !self.spend(words.len()) {
                return Vec::new();
            }
        }
        commands
    }

    fn braces(&mut self, field: &str, args: &mut Vec<Arg>) {
        let mut pending = vec![field.to_owned()];
        while let Some(text) = pending.pop() {
            if !self.spend_on(&text) {
                return;
            }
            let Some((head, after)) = text.split_once(CLOSE) else {
                args.push(Arg::unmarked(&text));
                continue;
            };
            match head.rsplit_once(OPEN) {
                Some((before, list)) if list.contains(COMMA) => {
                    for item in list.rsplit(COMMA) {
                        if !self.spend_on(&text) {
                            return;
                        }
                        pending.push(format!("{before}{item}{after}"));
                    }
                }
                Some((before, list)) => pending.push(match list.split_once("..") {
                    Some((first, _)) if first.parse::<i64>().is_ok() => {
                        format!("{before}{first}{after}")
                    }
                    Some((first, _)) if first.len() == 1 => {
                        format!("{before}{UNKNOWN}{after}")
                    }
                    _ => format!("{before}{{{list}}}{after}"),
                }),
                None => pending.push(format!("{head}}}{after}")),
            }
        }
    }

    /// Returns a word's possible values, with the parser's marker characters still in them.
    pub fn values(&mut self, word: &Word) -> Values {
        let mut values = vec![String::new()];
        for part in word {
            let ends = self.part(part);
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

    pub fn texts(&mut self, word: &Word) -> Values {
        self.values(word).iter().map(|value| Arg::unmarked(value).text).collect()
    }

    /// Returns the output of `<(…)`, if that is the whole word.
    pub fn process_output(&mut self, word: &Word) -> Option<Values> {
        let [WordPart::Process(script)] = &word[..] else { return None };
        Some(self.in_subshell(|walk| walk.script(script, &unknown())))
    }

    fn part(&mut self, part: &WordPart) -> Values {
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
                let values = self.modified_variable(name, modifier.as_ref());
                if *quoted { values } else { split(values) }
            }
            WordPart::Output { script, quoted } => {
                let output = self.in_subshell(|walk| walk.script(script, &unknown()));
                let output =
                    output.iter().map(|text| text.trim_end_matches('\n').to_owned()).collect();
                if *quoted { output } else { split(output) }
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

    fn modified_variable(&mut self, name: &str, modifier: Option<&Modifier>) -> Values {
        let values = self.variable(name);
        match modifier {
            None => values.unwrap_or_else(unknown),
            Some(Modifier::Fallback(word)) => {
                let fallback = self.values(word);
                match values {
                    Some(values)
                        if values
                            .iter()
                            .all(|value| !value.is_empty() && !value.contains(UNKNOWN)) =>
                    {
                        values
                    }
                    Some(values) => [values, fallback].concat(),
                    // The caller's own arguments are not known, but its variables are.
                    None if name.starts_with(|c: char| c.is_ascii_digit()) => {
                        [unknown(), fallback].concat()
                    }
                    None => fallback,
                }
            }
            Some(Modifier::RemoveSuffix(word)) => {
                let ends = self.texts(word);
                let cut = |value: &String| match ends.as_slice() {
                    [end] if end == ".*" || end == "/*" => value
                        .rsplit_once(&end[..1])
                        .map_or(value.as_str(), |(stem, _)| stem)
                        .to_owned(),
                    [end] if !end.contains(['*', '?', '[', UNKNOWN]) => {
                        value.strip_suffix(end).unwrap_or(value).to_owned()
                    }
                    _ => UNKNOWN.into(),
                };
                values.unwrap_or_else(unknown).iter().map(cut).collect()
            }
        }
    }

    /// Returns a variable's values, or `None` if neither the line nor the environment sets it.
    pub fn variable(&self, name: &str) -> Option<Values> {
        let name = if name == "*" { "@" } else { name };
        match name {
            _ if let Some(values) = self.state.get(name) => Some(values.clone()),
            "PWD" => Some(self.folders()),
            "OLDPWD" | "_" => None,
            "RANDOM" => Some(vec!["0".to_owned()]),
            _ if let Some(value) = self.run.env.get(name) => Some(vec![value.to_owned()]),
            "HOME" => Some(vec![text_of(&self.run.home)]),
            "TMPDIR" => Some(vec!["/tmp".to_owned()]),
            _ if self.run.tools.iter().any(|tools| tools.workdir_variables.contains(&name)) => {
                Some(vec![text_of(&self.run.workdir)])
            }
            _ => None,
        }
    }

    pub fn folders(&self) -> Values {
        self.state.cwds.iter().map(|cwd| cwd.as_deref().map_or(UNKNOWN.into(), text_of)).collect()
    }
}

/// Marks the word breaks and wildcards in the values of an unquoted expansion.
pub(super) fn split(values: Values) -> Values {
    let live = |value: String| {
        if value.is_empty() {
            return SPLIT.into();
        }
        let marks = value.chars().flat_map(|c| match c {
            ' ' | '\t' | '\n' => [None, Some(SPLIT)],
            '*' | '?' | '[' => [Some(GLOB), Some(c)],
            c => [None, Some(c)],
        });
        marks.flatten().collect()
    };
    values.into_iter().map(live).collect()
}
