//! Reading a value as what its key needs, with errors that name the line and a fix.

use std::fmt;
use std::path::Path;

use baton_core::text;
use baton_policy::Origin;
use serde_saphyr::Spanned;

use super::value::Value;
use crate::Error;

/// A value, with its key and its position in the file.
#[derive(Clone, Copy)]
pub(crate) struct Node<'a> {
    file: &'a Path,
    line: u64,
    name: &'a str,
    value: &'a Value,
}

/// A name, its place in the file, and its settings if it has any.
type NamedEntry<'a> = (&'a str, Node<'a>, Option<Node<'a>>);

impl<'a> Node<'a> {
    pub(super) fn root(file: &'a Path, value: &'a Value) -> Self {
        Self { file, line: 1, name: "the file", value }
    }

    pub fn origin(self) -> Origin {
        Origin { file: self.file.to_owned(), line: self.line }
    }

    pub fn invalid(self, problem: impl fmt::Display, fix: impl Into<String>) -> Error {
        Error::Invalid {
            file: self.file.to_owned(),
            line: self.line,
            problem: problem.to_string(),
            fix: fix.into(),
        }
    }

    fn wrong_type(self, wanted: &str, fix: impl Into<String>) -> Error {
        let found = match self.value {
            Value::Empty => "nothing".to_owned(),
            Value::Text(value) => format!("`{}`", excerpt(value, 40)),
            Value::List(_) => "a list".to_owned(),
            Value::Map(_) => "keys".to_owned(),
        };
        self.invalid(format_args!("{} needs {wanted}, but has {found}", self.name), fix)
    }

    /// Returns the node, unless its key has no value.
    pub fn non_empty(self) -> Option<Self> {
        (!matches!(self.value, Value::Empty)).then_some(self)
    }

    /// The values of a map's keys, in the order of `keys`. Any other key is an error.
    pub fn fields<const N: usize>(
        self,
        keys: [&'static str; N],
    ) -> Result<[Option<Self>; N], Error> {
        self.pick(keys, |node, key| {
            let problem = format!("`{}` is not a key of {}", excerpt(key, 40), self.name);
            Err(node.invalid(problem, suggest(key, &keys)))
        })
    }

    /// As [`Self::fields`], but any other key goes to `other`, and one with no value is absent.
    pub fn fields_or<const N: usize>(
        self,
        keys: [&'static str; N],
        mut other: impl FnMut(Self, &str),
    ) -> Result<[Option<Self>; N], Error> {
        let fields = self.pick(keys, |node, key| {
            other(node, key);
            Ok(())
        })?;
        Ok(fields.map(|field| field.and_then(Node::non_empty)))
    }

    pub fn unsupported_warning(self, written: &str, known: &[&str]) -> String {
        self.ignored_warning(written, &suggest(written, known))
    }

    pub fn ignored_warning(self, written: &str, why: &str) -> String {
        let (origin, gist) = (self.origin(), excerpt(written, 40));
        format!("{origin}: `{gist}` is not supported, and is ignored: {why}")
    }

    pub fn unknown_limit(self, written: &str, known: &[&str]) -> String {
        let (origin, gist, fix) = (self.origin(), excerpt(written, 40), suggest(written, known));
        format!("{origin}: `{gist}` is not supported here, and may be a limit: {fix}")
    }

    pub fn is_text(self) -> bool {
        matches!(self.value, Value::Text(_))
    }

    pub fn is_map(self) -> bool {
        matches!(self.value, Value::Map(_))
    }

    /// A map's keys, each with its value. A bare word counts as a key with no value.
    pub fn entries(self) -> Result<Vec<(&'a str, Self)>, Error> {
        let entry = |name: &'a str, line, value| (name, Self { name, line, value, ..self });
        match self.value {
            Value::Empty => Ok(Vec::new()),
            Value::Text(word) => Ok(vec![entry(word, self.line, &Value::Empty)]),
            Value::Map(entries) => Ok(entries
                .iter()
                .map(|(key, value)| entry(&key.value, key.referenced.line(), &value.value))
                .collect()),
            Value::List(_) => Err(self.wrong_type("keys", "write KEY: VALUE")),
        }
    }

    /// The names in a map or a list, or one name.
    pub fn named(self) -> Result<Vec<NamedEntry<'a>>, Error> {
        let is_list = matches!(self.value, Value::List(_));
        let mut named = Vec::new();
        for item in if is_list { self.items(self.name)? } else { vec![self] } {
            named.extend(item.entries()?.into_iter().map(|(name, it)| (name, it, it.non_empty())));
        }
        Ok(named)
    }

    fn pick<const N: usize>(
        self,
        keys: [&'static str; N],
        mut other: impl FnMut(Self, &str) -> Result<(), Error>,
    ) -> Result<[Option<Self>; N], Error> {
        let mut found = [None; N];
        let entries = match self.value {
            Value::Empty => return Ok(found),
            Value::Map(entries) => entries,
            _ => {
                return Err(self.wrong_type(
                    "keys",
                    format!("write KEY: VALUE, with the keys {}", keys.join(", ")),
                ));
            }
        };
        for (key, value) in entries {
            let node = Self { line: key.referenced.line(), value: &value.value, ..self };
            let Some(index) = keys.iter().position(|known| same_key(known, &key.value)) else {
                other(node, &key.value)?;
                continue;
            };
            if found[index].replace(Self { name: keys[index], ..node }).is_some() {
                return Err(node
                    .invalid(format_args!("{} is given twice", keys[index]), "keep one of them"));
            }
        }
        Ok(found)
    }

    /// The entries of a list, each called `name` in messages.
    pub fn items(self, name: &'a str) -> Result<Vec<Self>, Error> {
        let item = |item: &'a Spanned<Value>| Self {
            line: item.referenced.line(),
            name,
            value: &item.value,
            ..self
        };
        match self.value {
            Value::Empty => Ok(Vec::new()),
            Value::List(items) => Ok(items.iter().map(item).collect()),
            _ => Err(self.wrong_type("a list", "start each entry with a dash")),
        }
    }

    /// A list with at least one entry. A single value counts as a list of one.
    pub fn one_or_more(self) -> Result<Vec<Self>, Error> {
        match self.value {
            Value::List(items) if items.is_empty() => Err(self.invalid(
                format_args!("{} is an empty list", self.name),
                "add an entry, or remove the key",
            )),
            Value::List(_) => self.items(self.name),
            _ => Ok(vec![self]),
        }
    }

    pub fn text(self) -> Result<&'a str, Error> {
        match self.value {
            Value::Text(text) if !text.trim().is_empty() => Ok(text),
            _ => {
                Err(self
                    .wrong_type("a value", "write one value, in quotes if it holds a colon or a #"))
            }
        }
    }

    pub fn trimmed(self) -> Result<String, Error> {
        Ok(self.text()?.trim().to_owned())
    }

    pub fn one_line(self) -> Result<String, Error> {
        let name = self.trimmed()?;
        if name.contains(char::is_control) {
            return Err(
                self.invalid("a name can't hold control characters", "write it on one line")
            );
        }
        Ok(name)
    }

    /// Reads one text, or a list of them.
    pub fn texts(self) -> Result<Vec<String>, Error> {
        let items = if self.is_text() { vec![self] } else { self.items("an entry")? };
        items.into_iter().map(Node::trimmed).collect()
    }

    /// Reads one glob of files that bear on a check, or a list of them.
    pub fn globs(self) -> Result<Vec<String>, Error> {
        let items = if self.is_text() { vec![self] } else { self.items("an entry")? };
        let glob = |node: Self| {
            let glob = node.trimmed()?;
            baton_checks::check_glob(&glob).map_err(|why| {
                let problem = format!("`{}` is not a valid glob: {why}", excerpt(&glob, 60));
                node.invalid(problem, "write a path in the project, like \"fixtures/**\"")
            })?;
            Ok(glob)
        };
        items.into_iter().map(glob).collect()
    }

    pub fn choice<T: Copy>(self, choices: &[(&str, T)]) -> Result<T, Error> {
        let text = self.text()?;
        let names: Vec<_> = choices.iter().map(|(name, _)| *name).collect();
        let chosen = choices.iter().find(|(name, _)| same_key(name, text)).map(|(_, value)| *value);
        chosen.ok_or_else(|| {
            self.invalid(
                format_args!("{} can't be `{}`", self.name, excerpt(text, 40)),
                suggest(text, &names),
            )
        })
    }

    pub fn flag(self) -> Result<bool, Error> {
        match self.text()?.trim().to_lowercase().as_str() {
            "true" | "yes" | "on" => Ok(true),
            "false" | "no" | "off" => Ok(false),
            _ => Err(self.wrong_type("true or false", "write true or false")),
        }
    }
}

/// Shortens text for a message. It is cut at a URL, which may contain a password.
pub(super) fn excerpt(written: &str, length: usize) -> String {
    written.split_once("://").map_or_else(
        || text::gist(written, length),
        |(scheme, _)| text::gist(scheme, length) + "://…",
    )
}

/// Returns the values of a section's keys. A key with no value counts as absent.
pub(crate) fn section<'a, const N: usize>(
    node: Option<Node<'a>>,
    keys: [&'static str; N],
) -> Result<[Option<Node<'a>>; N], Error> {
    let fields = node.map_or(Ok([None; N]), |node| node.fields(keys))?;
    Ok(fields.map(|field| field.and_then(Node::non_empty)))
}

pub(crate) fn set<'a, T>(
    value: &mut T,
    node: Option<Node<'a>>,
    read: impl Fn(Node<'a>) -> Result<T, Error>,
) -> Result<(), Error> {
    if let Some(node) = node {
        *value = read(node)?;
    }
    Ok(())
}

/// Compares keys or choices, ignoring case and the difference between `-` and `_`.
pub(crate) fn same_key(known: &str, written: &str) -> bool {
    known.replace('-', "_").eq_ignore_ascii_case(&written.trim().replace('-', "_"))
}

pub(crate) fn suggest(written: &str, known: &[&str]) -> String {
    let all = known.join(", ");
    match nearest(written, known.iter().copied()) {
        Some(near) => format!("did you mean {near}? The choices are {all}"),
        None => format!("use one of {all}"),
    }
}

pub(crate) fn nearest<'a>(written: &str, known: impl Iterator<Item = &'a str>) -> Option<&'a str> {
    let written = text::clip(written, 40).to_lowercase();
    let scored = known.map(|name| (strsim::jaro_winkler(&written, name), name));
    scored
        .filter(|(score, _)| *score > 0.8)
        .max_by(|a, b| a.0.total_cmp(&b.0))
        .map(|(_, name)| name)
}
