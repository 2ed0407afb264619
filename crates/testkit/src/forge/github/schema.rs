//! The part of OpenAPI 3.0's schemas that GitHub uses on these routes. Any other keyword is an error.

use std::cmp::Reverse;

use serde_json::{Map, Value, json};

const ANNOTATIONS: [&str; 6] =
    ["default", "deprecated", "description", "discriminator", "example", "title"];

/// Schemas whose `$ref`s point into this document.
#[derive(Clone, Copy)]
pub(super) struct Schemas<'a>(pub &'a Value);

impl<'a> Schemas<'a> {
    pub fn resolve(self, node: &'a Value) -> &'a Value {
        let Some(reference) = node["$ref"].as_str() else { return node };
        self.resolve(self.0.pointer(&reference[1..]).expect("the description has its references"))
    }

    /// Stricter than OpenAPI in one way: a property that is not described is an error, since it is
    /// most likely misspelt.
    pub fn validate(self, schema: &'a Value, value: &Value, at: &str) -> Result<(), String> {
        let schema = self.resolve(schema);
        self.validate_keywords(schema, value, at)?;
        let described = schema["properties"].as_object();
        let Some((described, object)) = described.zip(value.as_object()) else { return Ok(()) };
        match object.keys().find(|name| !described.contains_key(*name)) {
            Some(name) if schema["additionalProperties"].is_null() => {
                Err(format!("{at}.{name} is not described"))
            }
            _ => Ok(()),
        }
    }

    fn validate_keywords(self, schema: &'a Value, value: &Value, at: &str) -> Result<(), String> {
        let schema = self.resolve(schema);
        if value.is_null() && schema["nullable"] == true {
            return Ok(());
        }
        for (keyword, rule) in schema.as_object().into_iter().flatten() {
            if !self.satisfies(schema, keyword, value, at)? {
                return Err(format!("{at} breaks `{keyword}: {rule}`: {value}"));
            }
        }
        Ok(())
    }

    fn satisfies(
        self,
        schema: &'a Value,
        keyword: &str,
        value: &Value,
        at: &str,
    ) -> Result<bool, String> {
        let rule = &schema[keyword];
        let is_within = |size: Option<usize>| size.map(|size| size as u64) <= rule.as_u64();
        let matching =
            || list(rule).iter().filter(|branch| self.validate_keywords(branch, value, at).is_ok());
        let properties = || value.as_object().into_iter().flatten();
        Ok(match keyword {
            "type" => has_type(value, rule.as_str().unwrap_or_default()),
            "enum" => list(rule).contains(value),
            "format" => value.as_str().is_none_or(|text| has_format(text, rule)),
            "maxLength" => is_within(value.as_str().map(|text| text.chars().count())),
            "maxItems" => is_within(value.as_array().map(Vec::len)),
            "minItems" => value.as_array().is_none_or(|it| Some(it.len() as u64) >= rule.as_u64()),
            "required" => value.as_object().is_none_or(|object| {
                list(rule).iter().filter_map(Value::as_str).all(|name| object.contains_key(name))
            }),
            "allOf" => matching().count() == list(rule).len(),
            "anyOf" => matching().count() > 0,
            "oneOf" => matching().count() == 1,
            "items" => {
                for (index, item) in list(value).iter().enumerate() {
                    self.validate(rule, item, &format!("{at}[{index}]"))?;
                }
                true
            }
            "properties" => {
                for (name, property) in properties().filter(|(name, _)| rule.get(name).is_some()) {
                    self.validate(&rule[name], property, &format!("{at}.{name}"))?;
                }
                true
            }
            "additionalProperties" => properties()
                .filter(|(name, _)| schema["properties"].get(name).is_none())
                .all(|(_, property)| rule != false && self.validate(rule, property, at).is_ok()),
            _ if keyword == "nullable" || ANNOTATIONS.contains(&keyword) => true,
            _ => return Err(format!("the validator does not know `{keyword}`, at {at}")),
        })
    }

    /// Adds each required property that `value` lacks, from the schema's example where it has one.
    pub fn complete(self, schema: &'a Value, value: &mut Value) {
        let schema = self.resolve(schema);
        if let Some(first) = list(&schema["oneOf"]).first() {
            self.complete(first, value);
        }
        list(&schema["allOf"]).iter().for_each(|part| self.complete(part, value));
        if let Some(object) = value.as_object() {
            // Of an issue's kinds of event, the one that it lacks the least of, and has the most of.
            let distance = |branch: &&'a Value| {
                let required = list(&self.resolve(branch)["required"]);
                let is_missing =
                    |name: &&Value| name.as_str().is_some_and(|it| !object.contains_key(it));
                (required.iter().filter(is_missing).count(), Reverse(required.len()))
            };
            let nearest = list(&schema["anyOf"]).iter().min_by_key(distance);
            nearest.into_iter().for_each(|branch| self.complete(branch, value));
        }
        match value {
            Value::Array(items) => {
                items.iter_mut().for_each(|item| self.complete(&schema["items"], item));
            }
            Value::Object(object) => {
                for name in list(&schema["required"]).iter().filter_map(Value::as_str) {
                    object.entry(name).or_insert_with(|| self.sample(&schema["properties"][name]));
                }
                for (name, property) in object {
                    self.complete(&schema["properties"][name], property);
                }
            }
            _ => {}
        }
    }

    fn sample(self, schema: &'a Value) -> Value {
        let schema = self.resolve(schema);
        let plain = [json!(""), json!(0), json!(false), json!([]), Value::Object(Map::new())];
        let formatted = [json!("https://example.com"), json!("2011-01-26T19:01:12Z")];
        let candidates = [Value::Null, schema["example"].clone(), schema["enum"][0].clone()];
        let mut candidates = candidates.into_iter().chain(plain).chain(formatted);
        let fitting = candidates.find_map(|mut candidate| {
            self.complete(schema, &mut candidate);
            self.validate(schema, &candidate, "").is_ok().then_some(candidate)
        });
        fitting.unwrap_or_default()
    }
}

/// An array's items, and none for anything else.
pub(super) fn list(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

fn has_type(value: &Value, name: &str) -> bool {
    match value {
        Value::Null => false,
        Value::Bool(_) => name == "boolean",
        Value::Number(number) => name == "number" || (name == "integer" && !number.is_f64()),
        Value::String(_) => name == "string",
        Value::Array(_) => name == "array",
        Value::Object(_) => name == "object",
    }
}

fn has_format(text: &str, format: &Value) -> bool {
    match format.as_str() {
        Some("uri") => text.contains(':') && !text.contains(' '),
        Some("date-time") => {
            text.replace(|c: char| c.is_ascii_digit(), "0").starts_with("0000-00-00T00:00:00")
        }
        Some("repo.nwo") => text.split('/').count() == 2,
        _ => true,
    }
}
