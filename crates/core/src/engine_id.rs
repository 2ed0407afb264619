//! The names under which engines are stored. All else about one is its adapter's business.

use std::fmt;
use std::ops::{Index, IndexMut};

use serde::{Deserialize, Serialize};

/// The default is the engine of a record that names none, from when there was only one.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum EngineId {
    #[default]
    Claude,
    Codex,
}

impl EngineId {
    pub const ALL: [Self; 2] = [Self::Claude, Self::Codex];

    /// Its name in options, config files and `--json`.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Claude => "claude",
            Self::Codex => "codex",
        }
    }
}

impl fmt::Display for EngineId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.as_str())
    }
}

/// One value for each engine.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct PerEngine<T>([T; EngineId::ALL.len()]);

impl<T> PerEngine<T> {
    pub fn from_fn(value: impl FnMut(EngineId) -> T) -> Self {
        Self(EngineId::ALL.map(value))
    }
}

impl<T> Index<EngineId> for PerEngine<T> {
    type Output = T;

    fn index(&self, engine: EngineId) -> &T {
        &self.0[engine as usize]
    }
}

impl<T> IndexMut<EngineId> for PerEngine<T> {
    fn index_mut(&mut self, engine: EngineId) -> &mut T {
        &mut self.0[engine as usize]
    }
}
