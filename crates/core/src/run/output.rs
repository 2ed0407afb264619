//! The value that an agent gives to `emit_output`. Only its text is stored, so that is what is masked.

use serde_json::Value;

/// How deep a value may nest. A run's row holds it, and parsers refuse deep documents.
pub(super) const DEPTH_LIMIT: usize = 32;

/// A value's text, and whether that is JSON. `None` if it nests too deep.
///
/// Models often put an object or an array into a string, so such a string counts as that value.
pub(super) fn text(value: Value) -> Option<(String, bool)> {
    match value {
        Value::String(text) => {
            let is_json = parse(&text).is_some_and(|value| value.is_object() || value.is_array());
            Some((text, is_json))
        }
        value => (depth(&value) <= DEPTH_LIMIT).then(|| (value.to_string(), true)),
    }
}

pub(super) fn value(text: &str, is_json: bool) -> Value {
    is_json.then(|| parse(text)).flatten().unwrap_or_else(|| text.into())
}

fn parse(text: &str) -> Option<Value> {
    serde_json::from_str(text).ok().filter(|value| depth(value) <= DEPTH_LIMIT)
}

fn depth(value: &Value) -> usize {
    match value {
        Value::Array(items) => 1 + items.iter().map(depth).max().unwrap_or(0),
        Value::Object(fields) => 1 + fields.values().map(depth).max().unwrap_or(0),
        _ => 0,
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_value_comes_back_from_its_text_and_only_a_quoted_object_or_array_changes_type() {
        for (given, deliverable, output) in [
            (json!({ "n": [1] }), r#"{"n":[1]}"#, json!({ "n": [1] })),
            (json!(4.5), "4.5", json!(4.5)),
            (json!(false), "false", json!(false)),
            (json!(null), "null", json!(null)),
            (json!("Done."), "Done.", json!("Done.")),
            (json!("42"), "42", json!("42")),
            (json!("[x] Done."), "[x] Done.", json!("[x] Done.")),
            (json!(r#"{ "n": 1 }"#), r#"{ "n": 1 }"#, json!({ "n": 1 })),
        ] {
            let (text, is_json) = text(given).unwrap();
            assert_eq!((&*text, value(&text, is_json)), (deliverable, output));
        }
    }

    #[test]
    fn a_deep_value_is_refused_and_a_string_that_holds_one_stays_a_string() {
        let deep = (0..=DEPTH_LIMIT).fold(json!(1), |inner, _| json!([inner]));
        assert_eq!(text(deep.to_string().into()), Some((deep.to_string(), false)));
        assert_eq!(text(deep), None);
    }
}
