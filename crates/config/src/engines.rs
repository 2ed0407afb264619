//! The engines' ids and tools, which workflow and policy files may name.

use baton_core::call::ToolCatalog;

/// Returns the tool catalog of every engine.
pub fn tool_catalogs() -> Vec<ToolCatalog> {
    baton_engine::all().iter().map(|engine| engine.tools()).collect()
}

/// Returns the values that a workflow's `engine` accepts: each id, with or without `-code`.
pub(crate) fn accepted_ids() -> Vec<String> {
    let ids = baton_engine::all().iter().map(|engine| engine.id());
    ids.flat_map(|id| [id.to_owned(), format!("{id}-code")]).collect()
}
