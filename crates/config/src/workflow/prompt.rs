//! A prompt with places for what triggered the run.

use baton_core::text;
use serde_json::Value;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Prompt(String);

impl Prompt {
    pub(super) fn new(text: &str) -> Self {
        Self(text.to_owned())
    }

    /// Fills each `{{ trigger }}` and `{{ trigger.PATH }}`. What goes in is not read again.
    pub fn expand(&self, trigger: &Value) -> String {
        let mut pieces = self.0.split("{{");
        let mut expanded = pieces.next().unwrap_or_default().to_owned();
        for piece in pieces {
            let filled = piece
                .split_once("}}")
                .and_then(|(place, rest)| Some(as_data(look_up(trigger, place.trim())?) + rest));
            expanded += &filled.unwrap_or_else(|| ["{{", piece].concat());
        }
        expanded
    }
}

/// `None` for braces that are not ours, and null for a path that this trigger lacks.
fn look_up<'a>(trigger: &'a Value, place: &str) -> Option<&'a Value> {
    let mut steps = place.split('.');
    let step = |value: &'a Value, key: &str| key.parse().map_or(&value[key], |n: usize| &value[n]);
    (steps.next()? == "trigger" && !place.contains(char::is_whitespace))
        .then(|| steps.fold(trigger, step))
}

/// JSON, which shows where somebody else's text ends. One plain word needs no quotes.
fn as_data(value: &Value) -> String {
    match value {
        Value::String(word) if text::shell_word(word) == word.as_str() => word.clone(),
        _ => value.to_string(),
    }
}
