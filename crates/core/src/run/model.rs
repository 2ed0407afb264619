//! Which model a run's engine uses, and how hard it thinks.

use std::fmt;

use serde::{Deserialize, Serialize};

/// Both are in the engine's own words. What is `None` is left to the engine's settings.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct ModelOptions {
    pub model: Option<String>,
    pub effort: Option<String>,
}

impl ModelOptions {
    /// Takes from `fallback` what these leave unset.
    pub fn or(self, fallback: &Self) -> Self {
        Self {
            model: self.model.or_else(|| fallback.model.clone()),
            effort: self.effort.or_else(|| fallback.effort.clone()),
        }
    }

    pub fn is_default(&self) -> bool {
        *self == Self::default()
    }
}

impl fmt::Display for ModelOptions {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.model.as_deref().unwrap_or("the engine's default"))?;
        self.effort.iter().try_for_each(|effort| write!(f, ", at {effort} effort"))
    }
}
