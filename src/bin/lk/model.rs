//! `--model` and `--effort`, for the commands that start an agent.

use baton_core::run::ModelOptions;
use clap::builder::PossibleValuesParser;

#[derive(clap::Args)]
pub struct ModelArgs {
    /// The model, as Claude Code names it
    #[arg(long)]
    model: Option<String>,
    /// How hard the model thinks
    #[arg(long, value_name = "LEVEL", value_parser = effort_levels(), ignore_case = true)]
    effort: Option<String>,
}

fn effort_levels() -> PossibleValuesParser {
    PossibleValuesParser::new(baton_engine::default_engine().capabilities().effort_levels)
}

impl From<ModelArgs> for ModelOptions {
    fn from(ModelArgs { model, effort }: ModelArgs) -> Self {
        // An empty name, as from a script's unset variable, names no model.
        let model = model.filter(|name| !name.trim().is_empty());
        Self { model, effort: effort.map(|level| level.to_lowercase()) }
    }
}
