//! The engines' ids, tools and effort levels, which config, workflow and policy files may name.

use baton_core::call::ToolCatalog;
use baton_core::run::ModelOptions;

use crate::Error;
use crate::budget::is_off;
use crate::yaml::Node;

/// Returns the tool catalog of every engine.
pub fn tool_catalogs() -> Vec<ToolCatalog> {
    baton_engine::all().iter().map(|engine| engine.tools()).collect()
}

/// Returns the values that a workflow's `engine` accepts: each id and alias.
pub(crate) fn accepted_ids() -> Vec<String> {
    let names = |engine: &&dyn baton_engine::Engine| [&[engine.id()], engine.aliases()].concat();
    baton_engine::all().iter().flat_map(names).map(str::to_owned).collect()
}

/// Overrides `options` with the values of `engine.model` and `engine.effort`. `off` unsets one.
pub(crate) fn read_model(
    options: &mut ModelOptions,
    model: Option<Node<'_>>,
    effort: Option<Node<'_>>,
) -> Result<(), Error> {
    if let Some(node) = model {
        options.model = Some(node.trimmed()?).filter(|name| !is_off(name));
    }
    if let Some(node) = effort {
        let levels = baton_engine::default_engine().capabilities().effort_levels;
        let choices: Vec<_> = levels.iter().map(|&level| (level, level)).collect();
        let is_set = !is_off(&node.trimmed()?);
        options.effort = is_set.then(|| node.choice(&choices)).transpose()?.map(Into::into);
    }
    Ok(())
}
