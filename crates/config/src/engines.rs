//! The engines' ids, tools and effort levels, which config, workflow and policy files may name.

use baton_core::call::ToolCatalog;
use baton_core::ids::{EngineId, PerEngine};
use baton_core::run::{EngineChoice, ModelOptions};

use crate::Error;
use crate::budget::is_off;
use crate::yaml::Node;

/// Returns the tool catalog of every engine.
pub fn tool_catalogs() -> Vec<ToolCatalog> {
    baton_engine::all().iter().map(|engine| engine.tools()).collect()
}

/// What one file or command line says of a value.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum Setting<T> {
    #[default]
    Absent,
    /// It unsets what an earlier file has set.
    Off,
    Set(T),
}

impl<T: Clone> Setting<T> {
    fn read(
        node: Option<Node<'_>>,
        value: impl FnOnce(Node<'_>) -> Result<T, Error>,
    ) -> Result<Self, Error> {
        Ok(match node {
            None => Self::Absent,
            Some(node) if is_off(&node.trimmed()?) => Self::Off,
            Some(node) => Self::Set(value(node)?),
        })
    }

    fn apply(&self, value: &mut Option<T>) {
        match self {
            Self::Absent => {}
            Self::Off => *value = None,
            Self::Set(new) => *value = Some(new.clone()),
        }
    }
}

impl<T> From<Option<T>> for Setting<T> {
    fn from(value: Option<T>) -> Self {
        value.map_or(Self::Absent, Self::Set)
    }
}

/// The `engine` section of one file, or the same options of one command.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct EngineOptions {
    pub id: Option<EngineId>,
    pub fallback: Setting<EngineId>,
    pub model: Setting<String>,
    pub effort: Setting<String>,
}

impl EngineOptions {
    /// The keys of the section, in the order in which [`Self::read`] takes their values.
    pub(crate) const KEYS: [&'static str; 4] = ["id", "fallback", "model", "effort"];

    pub fn new(id: Option<EngineId>, ModelOptions { model, effort }: ModelOptions) -> Self {
        Self { id, fallback: Setting::Absent, model: model.into(), effort: effort.into() }
    }

    pub(crate) fn read(
        [id, fallback, model, effort]: [Option<Node<'_>>; 4],
    ) -> Result<Self, Error> {
        let id = id.map(read_id).transpose()?;
        let levels = match id {
            Some(id) => baton_engine::get(id).capabilities().effort_levels.to_vec(),
            None => baton_engine::effort_levels(),
        };
        let levels: Vec<_> = levels.into_iter().map(|level| (level, level)).collect();
        Ok(Self {
            id,
            fallback: Setting::read(fallback, read_id)?,
            model: Setting::read(model, |node| node.trimmed())?,
            effort: Setting::read(effort, |node| node.choice(&levels).map(Into::into))?,
        })
    }
}

fn read_id(node: Node<'_>) -> Result<EngineId, Error> {
    let mut choices = Vec::new();
    for engine in baton_engine::all() {
        choices.push((engine.id().as_str(), engine.id()));
        choices.extend(engine.aliases().iter().map(|alias| (*alias, engine.id())));
    }
    node.choice(&choices)
}

/// The engines of a new run, and the first one's model. Each of `layers` overrides those before it.
/// A layer's model and effort are for the engine that is chosen up to and including that layer, so
/// a later choice of another engine never inherits them.
pub fn choose_engines<'a>(
    default: EngineId,
    layers: impl IntoIterator<Item = &'a EngineOptions>,
) -> (EngineChoice, ModelOptions) {
    let (mut first, mut models) = (default, PerEngine::<ModelOptions>::default());
    let mut fallback = None;
    for layer in layers {
        layer.fallback.apply(&mut fallback);
        first = layer.id.unwrap_or(first);
        layer.model.apply(&mut models[first].model);
        layer.effort.apply(&mut models[first].effort);
    }
    let model = std::mem::take(&mut models[first]);
    let others = EngineId::ALL.into_iter().map(|id| (id, models[id].clone()));
    let models = others.filter(|(_, model)| !model.is_default()).collect();
    (EngineChoice { first, fallback, models }, model)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_model_stays_with_the_engine_that_it_was_chosen_for() {
        let [one, other] = EngineId::ALL;
        let model = |name: &str| ModelOptions { model: Some(name.into()), effort: None };
        let config = EngineOptions::new(None, model("small"));
        let workflow = EngineOptions::new(Some(other), ModelOptions::default());
        let command = EngineOptions::new(None, model("large"));
        let off = EngineOptions { model: Setting::Off, ..EngineOptions::default() };

        let (choice, chosen) = choose_engines(one, [&config, &workflow]);
        assert_eq!((choice.first, chosen), (other, ModelOptions::default()));
        assert_eq!(choice.models, [(one, model("small"))].into());
        assert_eq!(choose_engines(one, [&config, &workflow, &command]).1, model("large"));
        assert_eq!(choose_engines(other, [&config, &workflow]).1, model("small"));
        assert_eq!(choose_engines(one, [&config, &off]), Default::default());
    }
}
