//! A prompt with placeholders for the trigger's data.

use baton_core::text;
use serde_json::Value;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Prompt(String);

impl Prompt {
    pub(super) fn new(text: &str) -> Self {
        Self(text.to_owned())
    }

    /// Replaces each `{{ trigger }}` and `{{ trigger.PATH }}`. Inserted text is not expanded again.
    pub fn expand(&self, trigger: &Value) -> String {
        let mut pieces = self.0.split("{{");
        let mut expanded = pieces.next().unwrap_or_default().to_owned();
        for piece in pieces {
            let replaced = piece.split_once("}}").and_then(|(placeholder, rest)| {
                Some(as_data(look_up(trigger, placeholder.trim())?) + rest)
            });
            expanded += &replaced.unwrap_or_else(|| ["{{", piece].concat());
        }
        expanded
    }
}

/// Returns `None` for braces that are not a placeholder, and null for a path that is missing.
fn look_up<'a>(trigger: &'a Value, placeholder: &str) -> Option<&'a Value> {
    let mut steps = placeholder.split('.');
    let step = |value: &'a Value, key: &str| key.parse().map_or(&value[key], |n: usize| &value[n]);
    (steps.next()? == "trigger" && !placeholder.contains(char::is_whitespace))
        .then(|| steps.fold(trigger, step))
}

/// Formats a value as JSON, so that untrusted text is delimited. One plain word gets no quotes.
fn as_data(value: &Value) -> String {
    match value {
        Value::String(word) if text::shell_word(word) == word.as_str() => word.clone(),
        _ => value.to_string(),
    }
}
