//! Claude Code's settings files, merged as it merges them.

use baton_core::failure::Failure;
use serde_json::Value;

use super::paths;
use crate::setup::SetupTarget;
use crate::setup::json;

/// Each file's name for a message, with what it says; those that win come first.
pub struct Layers(pub Vec<(String, Value)>);

impl Layers {
    /// Leaves out a malformed file, as Claude Code does, and gives the first such fault.
    pub fn load(target: &SetupTarget) -> (Self, Option<Failure>) {
        let (mut layers, mut fault) = (Vec::new(), None);
        for path in paths::settings_files(target) {
            match json::load(&path) {
                Ok(settings) => layers.push((target.show(&path), settings)),
                Err(failure) => fault = fault.or(Some(failure)),
            }
        }
        (Self(layers), fault)
    }

    /// The value that wins, and its file.
    pub fn value(&self, keys: &[&str]) -> Option<(&str, &Value)> {
        let mut values =
            self.0.iter().map(|(file, settings)| (file.as_str(), json::at(settings, keys)));
        values.find(|(_, value)| !value.is_null())
    }

    /// The file that turns a switch on, unless another overrules it.
    pub fn turns_on(&self, keys: &[&str]) -> Option<&str> {
        self.value(keys).filter(|(_, value)| **value == true).map(|(file, _)| file)
    }

    /// The first file whose list has a matching item. Lists add up across files.
    pub fn lists(&self, keys: &[&str], matches: impl Fn(&str) -> bool) -> Option<&str> {
        let found = self
            .0
            .iter()
            .find(|(_, settings)| json::strings(json::at(settings, keys)).any(&matches));
        found.map(|(file, _)| file.as_str())
    }
}
