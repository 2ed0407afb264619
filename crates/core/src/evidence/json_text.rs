//! Masking a text that is JSON. Read as prose, its escapes would hide secrets, and a mask could
//! take a quote with it.

use serde_json::Value;

use super::secret_shapes::MASK;

type Mask<'a> = &'a dyn Fn(&str) -> String;

pub(super) fn may_be_json(text: &str) -> bool {
    text.trim_start().starts_with(['{', '['])
}

/// `None` unless `text` is an object or an array. One with no secret stays as it is written.
pub(super) fn masked(text: &str, mask: Mask<'_>) -> Option<String> {
    may_be_json(text).then_some(())?;
    let value: Value = serde_json::from_str(text).ok()?;
    let masked = masked_value(&value, None, mask);
    Some(if masked == value { text.to_owned() } else { masked.to_string() })
}

/// A value as it stands inside a JSON string, if that differs.
pub(super) fn escaped(value: &str) -> Option<String> {
    let has_escape = value.contains(|c: char| matches!(c, '"' | '\\' | ..' '));
    let quoted = has_escape.then(|| Value::from(value).to_string())?;
    Some(quoted[1..quoted.len() - 1].to_owned())
}

fn masked_value(value: &Value, field: Option<&str>, mask: Mask<'_>) -> Value {
    let text = match value {
        Value::Array(items) => {
            return items.iter().map(|it| masked_value(it, field, mask)).collect();
        }
        Value::Object(fields) => {
            let each = |(name, it): (&String, _)| (mask(name), masked_value(it, Some(name), mask));
            return fields.iter().map(each).collect();
        }
        Value::Null | Value::Bool(_) => return value.clone(),
        Value::Number(number) => number.to_string(),
        Value::String(text) => text.clone(),
    };
    let hidden = field.and_then(|field| hidden_by_name(field, value, mask));
    let shown = hidden.unwrap_or_else(|| mask(&text));
    if shown == text { value.clone() } else { shown.into() }
}

/// The mask that takes the whole value's place, if its field's name gives it away.
fn hidden_by_name(field: &str, value: &Value, mask: Mask<'_>) -> Option<String> {
    let name = format!("{}: ", Value::from(field));
    let line = format!("{name}{value}");
    let masked = Some(mask(&line)).filter(|masked| *masked != line)?;
    let shown = masked.strip_prefix(&name)?.trim_matches('"');
    (shown == MASK).then(|| shown.to_owned())
}
