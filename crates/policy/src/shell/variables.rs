//! The values of variables, and how an unquoted one falls into words.

use super::expand::text_of;
use super::state::{Values, cost_of, unknown};
use super::syntax::{GLOB, Modifier, SPLIT, Word};
use super::walker::Walker;
use crate::words::UNKNOWN;

pub(super) const BLANKS: &str = " \t\n";

impl Walker<'_, '_> {
    /// Returns a variable's values, or `None` if neither the line nor the environment sets it.
    pub fn variable(&self, name: &str) -> Option<Values> {
        let Some(variable) = self.state.get(name) else { return self.inherited(name) };
        let inherited = self.inherited(name).filter(|_| variable.may_be_unset);
        Some([variable.values.to_vec(), inherited.unwrap_or_default()].concat())
    }

    fn inherited(&self, name: &str) -> Option<Values> {
        match name {
            "PWD" => Some(self.folders()),
            "OLDPWD" | "_" => None,
            "IFS" => Some(vec![BLANKS.to_owned()]),
            "RANDOM" => Some(vec!["0".to_owned()]),
            _ if let Some(value) = self.run.env.get(name) => Some(vec![value.to_owned()]),
            "HOME" => Some(vec![text_of(&self.run.home)]),
            "TMPDIR" => Some(vec!["/tmp".to_owned()]),
            _ if self.run.tools.iter().any(|tools| tools.workdir_variables.contains(&name)) => {
                let folder = self.run.subfolder.as_ref().map(|it| self.run.workdir.join(it));
                Some(vec![text_of(folder.as_ref().unwrap_or(&self.run.workdir))])
            }
            _ => None,
        }
    }

    /// Expands `$name` or `${name…}`. At the start of a path, a variable that the line may have set
    /// is taken as set, since `cd a && out=x; rm -r $out/b` is not meant for `/b`.
    pub fn parameter(
        &mut self,
        name: &str,
        modifier: Option<&Modifier>,
        splits: bool,
        starts_path: bool,
    ) -> Values {
        let variable = self.state.get(name).cloned();
        let may_be_empty = variable.as_ref().is_some_and(|variable| variable.may_be_unset)
            && self.inherited(name).is_none()
            && (!starts_path || modifier.is_some());
        if self.repeats {
            self.reads.push((name.to_owned(), variable));
        }
        let values = self.variable(name).map(|mut values| {
            values.extend(may_be_empty.then(String::new));
            values
        });
        let each = |change: &dyn Fn(&str) -> String| -> Values {
            values.clone().unwrap_or_else(unknown).iter().map(|value| change(value)).collect()
        };
        let values = match modifier {
            None => each(&|value| first_item(value).to_owned()),
            Some(Modifier::Items) => each(&|value| items(value).to_owned()),
            Some(Modifier::JoinedItems) if splits => each(&|value| items(value).to_owned()),
            Some(Modifier::JoinedItems) => {
                let separators = self.variable("IFS").unwrap_or_else(unknown);
                let join = |separators: &String| {
                    let separator: String = separators.chars().take(1).collect();
                    // An unknown item may be none, with no separator beside it.
                    let gap = format!("{UNKNOWN}{SPLIT}");
                    each(&|value| items(value).replace(&gap, &gap[..1]).replace(SPLIT, &separator))
                };
                separators.iter().take(4).flat_map(join).collect()
            }
            Some(Modifier::Fallback(word)) => return self.or_fallback(name, values, word, splits),
            Some(Modifier::Assign(word)) => {
                let values = self.or_fallback(name, values, word, false);
                self.assign(name, values.clone());
                values
            }
            Some(Modifier::RemoveSuffix(word)) => {
                let ends = self.texts(word);
                each(&|value| without_suffix(first_item(value), &ends))
            }
        };
        if splits { self.split_fields(values) } else { values }
    }

    fn or_fallback(
        &mut self,
        name: &str,
        values: Option<Values>,
        word: &Word,
        splits: bool,
    ) -> Values {
        let fallback = self.expand(word, splits);
        // The caller's own arguments are not known, but its variables are.
        let is_argument = name.starts_with(|c: char| c.is_ascii_digit());
        let Some(values) = values.or_else(|| is_argument.then(unknown)) else { return fallback };
        let may_be_unset = self.state.get(name).is_some_and(|variable| variable.may_be_unset);
        let mut values: Values = values.iter().map(|value| first_item(value).to_owned()).collect();
        let falls_back = values.iter().any(|value| value.is_empty() || value.contains(UNKNOWN));
        // An unset variable gives way to the fallback, though an empty one may not.
        if may_be_unset && values.len() > 1 && values.last().is_some_and(String::is_empty) {
            values.pop();
        }
        let values = if splits { self.split_fields(values) } else { values };
        if falls_back { [values, fallback].concat() } else { values }
    }

    /// Marks the word breaks and wildcards in the values of an unquoted expansion.
    pub fn split_fields(&mut self, values: Values) -> Values {
        let separators = self.variable("IFS").unwrap_or_else(unknown);
        if self.repeats {
            self.reads.push(("IFS".to_owned(), self.state.get("IFS").cloned()));
        }
        if !self.spend(cost_of(&values) * (separators.len() - 1)) {
            return unknown();
        }
        let mut fields = Values::new();
        for separators in separators {
            fields.extend(match separators.contains(UNKNOWN) {
                true => [split(&values, BLANKS), unknown()].concat(),
                false => split(&values, &separators),
            });
        }
        fields.dedup();
        fields
    }
}

/// An array's value has a word break before each item.
fn items(value: &str) -> &str {
    value.strip_prefix(SPLIT).unwrap_or(value)
}

fn first_item(value: &str) -> &str {
    items(value).split(SPLIT).next().unwrap_or_default()
}

fn without_suffix(value: &str, ends: &[String]) -> String {
    match ends {
        [end] if end == ".*" || end == "/*" => {
            value.rsplit_once(&end[..1]).map_or(value, |(stem, _)| stem).to_owned()
        }
        [end] if !end.contains(['*', '?', '[', UNKNOWN]) => {
            value.strip_suffix(end).unwrap_or(value).to_owned()
        }
        _ => UNKNOWN.into(),
    }
}

pub(super) fn split(values: &Values, separators: &str) -> Values {
    let mark = |c: char| match c {
        c if separators.contains(c) => [None, Some(SPLIT)],
        '*' | '?' | '[' => [Some(GLOB), Some(c)],
        c => [None, Some(c)],
    };
    values.iter().map(|value| value.chars().flat_map(mark).flatten().collect()).collect()
}
