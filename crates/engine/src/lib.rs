//! The agent programs that a run can use. An adapter turns what its engine does into the machine's
//! signals, and the machine's responses into what the engine understands.

pub mod check;
mod claude;
mod codex;
mod programs;
mod project_files;
pub mod self_test;
pub mod setup;
mod traits;

use baton_core::ids::EngineId;
use baton_core::launch::Environment;

pub use programs::{Programs, find_on_path};
pub use traits::*;

/// Every engine that Baton has an adapter for.
pub fn all() -> &'static [&'static dyn Engine] {
    &[&claude::Claude, &codex::Codex]
}

/// The engine of a run or a client that names none.
pub fn default_engine() -> &'static dyn Engine {
    &claude::Claude
}

/// Tells the processes of a run which engine started them.
pub const ENGINE_VARIABLE: &str = "BATON_ENGINE";

pub fn get(id: EngineId) -> &'static dyn Engine {
    match id {
        EngineId::Claude => &claude::Claude,
        EngineId::Codex => &codex::Codex,
    }
}

/// The engine with this id or alias, in any case.
pub fn named(name: &str) -> Option<&'static dyn Engine> {
    let has_name = |engine: &&dyn Engine| {
        let mut names = engine.aliases().iter().copied().chain([engine.id().as_str()]);
        names.any(|known| known.eq_ignore_ascii_case(name.trim()))
    };
    all().iter().copied().find(has_name)
}

/// The engines whose programs are on `env`'s `PATH`, or else the default one. A run that names no
/// engine uses the first.
pub fn installed(env: &Environment) -> Vec<&'static dyn Engine> {
    let found: Vec<_> = all().iter().copied().filter(|engine| engine.is_installed(env)).collect();
    if found.is_empty() { vec![default_engine()] } else { found }
}

/// The engine of the run that this process is inside. An earlier release's keeper names none.
pub fn of_this_run() -> &'static dyn Engine {
    let name = std::env::var(ENGINE_VARIABLE).unwrap_or_default();
    named(&name).unwrap_or_else(default_engine)
}

/// Every engine's values of `--effort`, each once.
pub fn effort_levels() -> Vec<&'static str> {
    let mut levels = Vec::new();
    for level in all().iter().flat_map(|engine| engine.capabilities().effort_levels) {
        if !levels.contains(level) {
            levels.push(*level);
        }
    }
    levels
}
