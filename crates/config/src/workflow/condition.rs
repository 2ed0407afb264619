//! A workflow's `if`: a condition on the fields of what fired it.

use std::cmp::Ordering;
use std::fmt;

use baton_core::text;
use serde_json::Value;

use super::TriggerFields;
use super::expression::{Expression, Operator};
use crate::Error;
use crate::yaml::Node;

#[derive(Clone, Debug)]
pub struct Condition {
    text: String,
    expression: Expression,
}

impl Condition {
    pub(super) fn read(node: Node<'_>) -> Result<Self, Error> {
        let written = node.text()?.trim();
        let inside = written.strip_prefix("${{").and_then(|rest| rest.strip_suffix("}}"));
        let text = inside.unwrap_or(written).trim().to_owned();
        let expression = Expression::parse(&text).map_err(|why| {
            let problem = format!("`{}` is not a condition: {why}", text::gist(&text, 80));
            node.invalid(problem, "write one like event.output.count > 0 && event.branch == 'main'")
        })?;
        Ok(Self { text, expression })
    }

    /// Says why, if it keeps this event from firing.
    pub fn refusal(&self, fields: &TriggerFields) -> Option<String> {
        // Otherwise `event.auther != 'bot'` would hold for everybody.
        let is_unknown = |path: &&Vec<String>| {
            path.first().is_some_and(|name| fields.get(&["event", name]).is_none())
        };
        let paths = self.expression.paths();
        match paths.iter().find(|path| !fields.is_free_form && is_unknown(path)) {
            Some(path) => Some(format!("its `if` names event.{}, which this event lacks", path[0])),
            None if is_true(&evaluate(&self.expression, fields)) => None,
            None => Some(format!("its `if` does not hold: {self}")),
        }
    }
}

impl fmt::Display for Condition {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&text::one_line(&self.text))
    }
}

fn evaluate(expression: &Expression, fields: &TriggerFields) -> Value {
    match expression {
        Expression::Literal(value) => value.clone(),
        Expression::Path(path) => {
            let path: Vec<_> =
                ["event"].into_iter().chain(path.iter().map(String::as_str)).collect();
            fields.get(&path).cloned().unwrap_or_default()
        }
        Expression::Not(inner) => (!is_true(&evaluate(inner, fields))).into(),
        Expression::Binary(operator, sides) => {
            let mut values = sides.each_ref().map(|side| evaluate(side, fields));
            // loopkeep's word for a completed run.
            if !fields.is_free_form && sides.iter().any(|side| side.is_path(&["status"])) {
                values
                    .iter_mut()
                    .filter(|it| **it == "done")
                    .for_each(|it| *it = "completed".into());
            }
            apply(*operator, &values[0], &values[1]).into()
        }
    }
}

fn apply(operator: Operator, left: &Value, right: &Value) -> bool {
    let order = compare(left, right);
    let is_equal = |one, other| compare(one, other) == Some(Ordering::Equal);
    match operator {
        Operator::Or => is_true(left) || is_true(right),
        Operator::And => is_true(left) && is_true(right),
        Operator::Equal => is_equal(left, right),
        Operator::NotEqual => !is_equal(left, right),
        Operator::Less => order.is_some_and(Ordering::is_lt),
        Operator::AtMost => !left.is_null() && order.is_some_and(Ordering::is_le),
        Operator::Greater => order.is_some_and(Ordering::is_gt),
        Operator::AtLeast => !left.is_null() && order.is_some_and(Ordering::is_ge),
        Operator::Contains => match (left, right) {
            (Value::String(text), Value::String(part)) => text.contains(part),
            (Value::Array(items), _) => items.iter().any(|item| is_equal(item, right)),
            (Value::Object(map), Value::String(key)) => map.contains_key(key),
            _ => false,
        },
    }
}

/// Values of different types have no order, and are never equal.
fn compare(left: &Value, right: &Value) -> Option<Ordering> {
    match (left, right) {
        (Value::Number(left), Value::Number(right)) => left.as_f64()?.partial_cmp(&right.as_f64()?),
        (Value::String(left), Value::String(right)) => Some(left.cmp(right)),
        _ => (left == right).then_some(Ordering::Equal),
    }
}

fn is_true(value: &Value) -> bool {
    match value {
        Value::Null => false,
        Value::Bool(flag) => *flag,
        Value::Number(number) => number.as_f64() != Some(0.0),
        Value::String(text) => !text.is_empty(),
        Value::Array(items) => !items.is_empty(),
        Value::Object(map) => !map.is_empty(),
    }
}
