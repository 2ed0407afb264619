//! The engines' ids and tools, which workflow and policy files may name.

use baton_core::call::ToolCatalog;

/// Returns the tool catalog of every engine.
pub fn tool_catalogs() -> Vec<ToolCatalog> {
    baton_engine::all().iter().map(|engine| engine.tools()).collect()
}

/// Returns the values that a workflow's `engine` accepts: each id and alias.
pub(crate) fn accepted_ids() -> Vec<String> {
    let names = |engine: &&dyn baton_engine::Engine| [&[engine.id()], engine.aliases()].concat();
    baton_engine::all().iter().flat_map(names).map(str::to_owned).collect()
}
