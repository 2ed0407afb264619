//! Merges a `package.json`.

use std::collections::BTreeMap;

use serde_json::Value;
use serde_json::value::{RawValue, to_raw_value};

use crate::reach::Reach;

/// Values stay as they were written, because the order of keys matters in `exports`.
type Object = BTreeMap<String, Box<RawValue>>;

const RUNNER_SECTIONS: [&str; 8] = ["jest", "mocha", "ava", "vitest", "tap", "c8", "nyc", "config"];
const LINTER_SECTIONS: [(&str, &str); 4] = [
    ("eslint", "eslintConfig"),
    ("eslint", "eslintIgnore"),
    ("prettier", "prettier"),
    ("stylelint", "stylelint"),
];

pub fn merge(
    path: &str,
    person: &str,
    run: &str,
    reach: &Reach,
    has_tests: bool,
) -> Option<String> {
    let person = if person.is_empty() { "{}" } else { person };
    let theirs: Value = serde_json::from_str(person).ok()?;
    let runs: Value = serde_json::from_str(run).ok()?;
    let mut merged = Value::Object(runs.as_object()?.clone());

    let linters = LINTER_SECTIONS.iter().filter(|(tool, _)| reach.uses(tool)).map(|(_, key)| key);
    for key in RUNNER_SECTIONS.iter().filter(|_| has_tests).chain(linters) {
        restore(&mut merged, &theirs, key);
    }
    for script in reach.package_scripts.get(path).into_iter().flatten() {
        if merged["scripts"].get(script) != theirs["scripts"].get(script) {
            if !merged["scripts"].is_object() {
                merged["scripts"] = serde_json::json!({});
            }
            restore(&mut merged["scripts"], &theirs["scripts"], script);
        }
    }
    for section in ["dependencies", "devDependencies"] {
        let is_swapped_tool = |(name, version): &(&String, &Value)| {
            reach.uses(name)
                && version
                    .as_str()
                    .is_some_and(|it| pattern!(r"^(file:|link:|npm:|\.)").is_match(it))
        };
        for (name, _) in runs[section].as_object().into_iter().flatten().filter(is_swapped_tool) {
            restore(&mut merged[section], &theirs[section], name);
        }
    }
    if let Some(members) = theirs["workspaces"].as_array().filter(|_| has_tests) {
        let mut all = runs["workspaces"].as_array().cloned().unwrap_or_default();
        all.extend(members.iter().filter(|it| !all.contains(it)).cloned().collect::<Vec<_>>());
        merged["workspaces"] = all.into();
    }
    if merged == runs {
        return Some(run.to_owned());
    }

    let (raw_person, raw_run): (Object, Object) =
        (serde_json::from_str(person).ok()?, serde_json::from_str(run).ok()?);
    let raw = |(key, value): (&String, &Value)| {
        let written = [(&runs, &raw_run), (&theirs, &raw_person)]
            .into_iter()
            .find(|(side, _)| side.get(key) == Some(value));
        Some((
            key.clone(),
            written.map_or_else(|| to_raw_value(value).ok(), |(_, raw)| raw.get(key).cloned())?,
        ))
    };
    let object: Object = merged.as_object()?.iter().map(raw).collect::<Option<_>>()?;
    Some(serde_json::to_string_pretty(&object).ok()? + "\n")
}

fn restore(merged: &mut Value, person: &Value, key: &str) {
    if let Some(object) = merged.as_object_mut() {
        match person.get(key) {
            Some(value) => object.insert(key.to_owned(), value.clone()),
            None => object.remove(key),
        };
    }
}
