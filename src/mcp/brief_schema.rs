//! A tool's input schema, cut down to its names and types. Each request to the model repeats it.

use serde_json::{Map, Value};

/// Everything that the full schema accepts, the brief one accepts too, but for `null`, which means
/// the same as leaving a property out. The server still checks the input in full.
pub fn shorten(schema: &Map<String, Value>) -> Map<String, Value> {
    let inner =
        |value: &Value| value.as_object().map_or_else(|| value.clone(), |it| shorten(it).into());
    let entry = |(key, value): (&String, &Value)| {
        let value = match (key.as_str(), value) {
            ("properties", Value::Object(properties)) => {
                properties.iter().map(|(name, it)| (name.clone(), inner(it))).collect()
            }
            ("items", _) => inner(value),
            ("type", Value::Array(types)) if types.len() == 2 && types[1] == "null" => {
                types[0].clone()
            }
            ("type" | "required", _) => value.clone(),
            _ => return None,
        };
        Some((key.clone(), value))
    };
    schema.iter().filter_map(entry).collect()
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn only_names_types_and_what_is_required_stay() {
        let full = json!({
            "$schema": "x", "type": "object", "additionalProperties": false, "required": ["format"],
            "properties": {
                "format": { "description": "A name.", "type": ["string", "null"] },
                "labels": { "type": "array", "default": [], "items": { "anyOf": [{ "type": "integer" }] } },
            },
        });
        let brief = json!({
            "type": "object", "required": ["format"],
            "properties": { "format": { "type": "string" }, "labels": { "type": "array", "items": {} } },
        });
        assert_eq!(Value::from(shorten(full.as_object().unwrap())), brief);
    }
}
