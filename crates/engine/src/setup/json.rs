//! A JSON file as an engine reads it, edited with the person's layout kept.

use std::path::{Path, PathBuf};

use baton_core::failure::Failure;
use jsonc_parser::ParseOptions;
use jsonc_parser::cst::{CstArray, CstInputValue, CstNode, CstObject, CstObjectProp, CstRootNode};
use serde_json::Value;

use super::file;

const BYTE_ORDER_MARK: &str = "\u{feff}";

/// Parses a settings file; a blank one is null. An engine skips a file with a comment or a
/// trailing comma, so those are errors here.
pub fn parse(path: &Path, text: &str) -> Result<Value, Failure> {
    let text = text.trim_start_matches(BYTE_ORDER_MARK);
    if text.trim().is_empty() {
        return Ok(Value::Null);
    }
    match serde_json::from_str(text) {
        Ok(value @ Value::Object(_)) => Ok(value),
        Ok(_) => Err(malformed(path, "it does not hold an object")),
        Err(error) => Err(malformed(path, error)),
    }
}

pub fn load(path: &Path) -> Result<Value, Failure> {
    parse(path, &file::read(path)?.unwrap_or_default())
}

fn malformed(path: &Path, cause: impl ToString) -> Failure {
    let failure = Failure::new(format!("{} is malformed", path.display()));
    Failure { causes: vec![cause.to_string()], ..failure }
        .hint("correct it, then run this again; JSON takes no comments or trailing commas")
}

/// The value under these keys, or null.
pub fn at<'a>(value: &'a Value, keys: &[&str]) -> &'a Value {
    keys.iter().fold(value, |value, key| &value[key])
}

pub fn items(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

pub fn strings(value: &Value) -> impl Iterator<Item = &str> {
    items(value).iter().filter_map(Value::as_str)
}

pub fn string(node: &CstNode) -> Option<String> {
    node.as_string_lit()?.decoded_value().ok()
}

pub struct Document {
    path: PathBuf,
    mark: &'static str,
    root: CstRootNode,
    /// What the file said before any edit.
    pub value: Value,
}

impl Document {
    pub fn open(path: &Path, text: &str) -> Result<Self, Failure> {
        let value = parse(path, text)?;
        let mark = if text.starts_with(BYTE_ORDER_MARK) { BYTE_ORDER_MARK } else { "" };
        let text = if value.is_null() { "{}\n" } else { &text[mark.len()..] };
        let root = CstRootNode::parse(text, &ParseOptions::default())
            .map_err(|error| malformed(path, error))?;
        Ok(Self { path: path.to_owned(), mark, root, value })
    }

    pub fn text(&self) -> String {
        format!("{}{}", self.mark, self.root)
    }

    /// Of two properties with one name an engine reads the last, so that is the one to edit.
    pub fn property(object: &CstObject, key: &str) -> Option<CstObjectProp> {
        object
            .properties()
            .into_iter()
            .rfind(|property| property.decoded_name().as_deref() == Some(key))
    }

    pub fn find(&self, keys: &[&str]) -> Option<CstNode> {
        keys.iter().try_fold(self.root.value()?, |node, key| {
            Self::property(&node.as_object()?, key)?.value()
        })
    }

    /// The elements of the list under these keys, if there is one.
    pub fn elements(&self, keys: &[&str]) -> Vec<CstNode> {
        self.find(keys)
            .and_then(|node| node.as_array())
            .map(|list| list.elements())
            .unwrap_or_default()
    }

    pub fn object(&self, keys: &[&str]) -> Result<CstObject, Failure> {
        let node = self.find_or_create(keys, CstInputValue::Object(Vec::new()))?;
        node.and_then(|node| node.as_object()).ok_or_else(|| self.mistyped(keys, "an object"))
    }

    pub fn list(&self, keys: &[&str]) -> Result<CstArray, Failure> {
        let node = self.find_or_create(keys, CstInputValue::Array(Vec::new()))?;
        node.and_then(|node| node.as_array()).ok_or_else(|| self.mistyped(keys, "a list"))
    }

    fn find_or_create(
        &self,
        keys: &[&str],
        empty: CstInputValue,
    ) -> Result<Option<CstNode>, Failure> {
        let Some((key, parents)) = keys.split_last() else { return Ok(self.root.value()) };
        let parent = self.object(parents)?;
        Ok(Self::property(&parent, key).unwrap_or_else(|| parent.append(key, empty)).value())
    }

    fn mistyped(&self, keys: &[&str], expected: &str) -> Failure {
        malformed(&self.path, format_args!("`{}` is not {expected}", keys.join(".")))
    }

    /// Appends to a list of strings, unless it is there.
    pub fn include(&self, keys: &[&str], text: &str) -> Result<(), Failure> {
        let list = self.list(keys)?;
        if !list.elements().iter().any(|node| string(node).as_deref() == Some(text)) {
            list.append(text.into());
        }
        Ok(())
    }

    pub fn remove(&self, keys: &[&str]) {
        if let Some(property) = self.find(keys).and_then(|node| node.parent()) {
            property.remove();
        }
    }

    /// Removes the containers along `keys` that are empty and were not in `original`.
    pub fn prune(&self, keys: &[&str], original: &Value) {
        for keys in (1..=keys.len()).rev().map(|length| &keys[..length]) {
            let container = self.find(keys).filter(|node| matches!(node, CstNode::Container(_)));
            let empty =
                container.is_some_and(|node| node.children_exclude_trivia_and_tokens().is_empty());
            if empty && at(original, keys).is_null() {
                self.remove(keys);
            }
        }
    }
}

pub fn input(value: &Value) -> CstInputValue {
    match value {
        Value::Null => CstInputValue::Null,
        Value::Bool(value) => CstInputValue::Bool(*value),
        Value::Number(number) => CstInputValue::Number(number.to_string()),
        Value::String(text) => CstInputValue::String(text.clone()),
        Value::Array(items) => CstInputValue::Array(items.iter().map(input).collect()),
        Value::Object(fields) => CstInputValue::Object(
            fields.iter().map(|(key, value)| (key.clone(), input(value))).collect(),
        ),
    }
}
