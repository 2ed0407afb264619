//! Which engine a set-up command is about.

use baton::here::environment;
use baton_engine::setup::SetupTarget;
use baton_engine::{Engine, default_engine};
use clap::builder::{PossibleValue, PossibleValuesParser, TypedValueParser};

#[derive(clap::Args)]
pub struct Choice {
    /// The client, where the machine has both
    #[arg(long, value_parser = parser())]
    client: Option<&'static dyn Engine>,
}

pub fn parser() -> impl TypedValueParser<Value = &'static dyn Engine> {
    let names = baton_engine::all().iter().map(|engine| {
        PossibleValue::new(engine.id().as_str()).aliases(engine.aliases().iter().copied())
    });
    PossibleValuesParser::new(names)
        .map(|name| baton_engine::named(&name).unwrap_or_else(default_engine))
}

impl Choice {
    /// The one named, or else the first that is installed.
    pub fn or_installed(&self) -> &'static dyn Engine {
        self.client.unwrap_or_else(|| baton_engine::installed(&environment())[0])
    }

    /// The one named, or else the first installed one that is set up here.
    pub fn or_set_up(&self, target: &SetupTarget) -> &'static dyn Engine {
        let mut installed = baton_engine::installed(&target.env).into_iter();
        let set_up = || installed.find(|engine| engine.integration().is_set_up(target));
        self.client.or_else(set_up).unwrap_or_else(|| self.or_installed())
    }

    /// The one named, or else each that may have something here.
    pub fn or_all(&self, target: &SetupTarget) -> Vec<&'static dyn Engine> {
        let is_chosen = |engine: &&dyn Engine| match self.client {
            Some(named) => named.id() == engine.id(),
            None => engine.id() == default_engine().id() || engine.integration().is_set_up(target),
        };
        baton_engine::all().iter().copied().filter(is_chosen).collect()
    }
}
