//! The fields of what fired a workflow, as its prompt and its `if` name them.

use serde_json::Value;

#[derive(Clone, Debug, Default)]
pub struct TriggerFields {
    /// The event as it is recorded.
    pub event: Value,
    /// Other names for its fields, such as loopkeep's. The event's own come first.
    pub aliases: Value,
    /// Whether the event may have any field, so that a missing one is no mistake.
    pub is_free_form: bool,
}

impl TriggerFields {
    /// Finds a path such as `["paths", "0"]`. A leading `event` may stand for the event itself.
    pub(super) fn get(&self, path: &[&str]) -> Option<&Value> {
        let step = |value, key: &&str| {
            Value::get(value, key).or_else(|| Value::get(value, key.parse::<usize>().ok()?))
        };
        let found = [&self.event, &self.aliases].map(|root| path.iter().try_fold(root, step));
        found.into_iter().flatten().next().or_else(|| self.get(path.strip_prefix(&["event"])?))
    }
}

impl From<Value> for TriggerFields {
    fn from(event: Value) -> Self {
        Self { event, ..Self::default() }
    }
}
