//! A prompt with placeholders for the trigger's data.

use baton_core::text;
use serde_json::Value;

use super::TriggerFields;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Prompt(String);

enum Placeholder<'a> {
    /// `{{ trigger.PATH }}`
    Trigger(Vec<&'a str>),
    /// `{{ call:mcp:SERVER/TOOL }}`
    Call { server: &'a str, tool: &'a str },
    /// `{{ secret:NAME }}`
    Secret(&'a str),
}

impl<'a> Placeholder<'a> {
    /// Reads what follows a `{{`, and returns the rest too. `None` for any other braces.
    fn parse(piece: &'a str) -> Option<(Self, &'a str)> {
        let (inside, rest) = piece.split_once("}}")?;
        let inside = Some(inside.trim()).filter(|it| !it.contains(char::is_whitespace))?;
        let placeholder = if let Some(name) = inside.strip_prefix("secret:") {
            Self::Secret(name)
        } else if let Some(name) = inside.strip_prefix("call:mcp:") {
            name.split_once('/').map(|(server, tool)| Self::Call { server, tool })?
        } else {
            let mut steps = inside.split('.');
            (steps.next()? == "trigger").then(|| Self::Trigger(steps.collect()))?
        };
        Some((placeholder, rest))
    }
}

impl Prompt {
    pub(super) fn new(text: &str) -> Self {
        Self(text.to_owned())
    }

    /// Replaces each placeholder. Inserted text is not expanded again.
    pub fn expand(&self, trigger: &TriggerFields) -> String {
        let mut pieces = self.0.split("{{");
        let mut expanded = pieces.next().unwrap_or_default().to_owned();
        for piece in pieces {
            let Some((placeholder, rest)) = Placeholder::parse(piece) else {
                expanded.extend(["{{", piece]);
                continue;
            };
            expanded += &match placeholder {
                Placeholder::Trigger(path) => {
                    as_data(trigger.get(&path).unwrap_or(&Value::Null), &expanded)
                }
                Placeholder::Call { server, tool } => {
                    format!("call the `{tool}` tool of the `{server}` MCP server")
                }
                Placeholder::Secret(name) => format!("secret:{name}"),
            };
            expanded += rest;
        }
        expanded
    }

    fn placeholders(&self) -> impl Iterator<Item = Placeholder<'_>> {
        self.0.split("{{").skip(1).filter_map(Placeholder::parse).map(|(found, _)| found)
    }

    pub fn uses_trigger(&self) -> bool {
        self.placeholders().any(|it| matches!(it, Placeholder::Trigger(_)))
    }

    pub(super) fn names_secret(&self) -> bool {
        self.placeholders().any(|it| matches!(it, Placeholder::Secret(_)))
    }
}

/// Formats a value so that untrusted text is delimited. One plain word gets no quotes, unless an
/// engine would take it for a command, or for a file to read.
fn as_data(value: &Value, before: &str) -> String {
    let is_plain = |word: &str| {
        let is_command = word.starts_with('/') && before.is_empty();
        text::shell_word(word) == word && !is_command && escape_mentions(word) == word
    };
    match value {
        Value::String(word) if is_plain(word) => word.clone(),
        _ => quoted_json(value),
    }
}

/// A value as JSON in which no engine finds an `@file` mention.
pub fn quoted_json(value: &Value) -> String {
    escape_mentions(&value.to_string())
}

fn escape_mentions(json: &str) -> String {
    let mut escaped = String::new();
    for c in json.chars() {
        if c == '@' && !escaped.ends_with(|c: char| c.is_ascii_alphanumeric()) {
            escaped += "\\u0040";
        } else {
            escaped.push(c);
        }
    }
    escaped
}
