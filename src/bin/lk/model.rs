//! `--engine`, `--model` and `--effort`, for the commands that start an agent.

use baton_core::ids::EngineId;
use baton_core::run::ModelOptions;
use baton_runs::Setting;
use clap::builder::{PossibleValue, PossibleValuesParser, TypedValueParser};

#[derive(clap::Args)]
pub struct ModelArgs {
    /// The model, as the engine names it
    #[arg(long)]
    model: Option<String>,
    /// How hard the model thinks
    #[arg(long, value_name = "LEVEL", value_parser = effort_levels(), ignore_case = true)]
    effort: Option<String>,
}

pub fn engine_names() -> impl TypedValueParser<Value = EngineId> {
    PossibleValuesParser::new(names())
        .try_map(|name| baton_engine::named(&name).map(|it| it.id()).ok_or("no such engine"))
}

/// An engine, or `off`.
pub fn fallback_names() -> impl TypedValueParser<Value = Setting<EngineId>> {
    PossibleValuesParser::new(names().chain([PossibleValue::new("off")]))
        .map(|name| baton_engine::named(&name).map_or(Setting::Off, |it| Setting::Set(it.id())))
}

fn names() -> impl Iterator<Item = PossibleValue> {
    let engines = baton_engine::all().iter();
    engines.map(|engine| PossibleValue::new(engine.id().as_str()).aliases(engine.aliases()))
}

fn effort_levels() -> PossibleValuesParser {
    PossibleValuesParser::new(baton_engine::effort_levels())
}

impl From<ModelArgs> for ModelOptions {
    fn from(ModelArgs { model, effort }: ModelArgs) -> Self {
        // An empty name, as from a script's unset variable, names no model.
        let model = model.filter(|name| !name.trim().is_empty());
        Self { model, effort: effort.map(|level| level.to_lowercase()) }
    }
}
