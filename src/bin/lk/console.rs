//! This process and its terminal, as the operations on runs see them.

use std::io::IsTerminal;

use baton::{here, output};
use baton_config::Home;
use baton_core::failure::Failure;
use baton_core::ids::RunId;
use baton_core::text::visible;
use baton_keeper::agent;
use baton_runs::{Audience, Outcome, Runs};

/// The run that a command is about.
#[derive(clap::Args)]
pub struct Target {
    /// run_000012, 12, a run's name, or `last`
    #[arg(value_name = "RUN")]
    name: String,
}

impl Target {
    pub fn open(&self) -> Result<(Runs, RunId), Failure> {
        let runs = open()?;
        let id = runs.find(&self.name)?.id;
        Ok((runs, id))
    }
}

pub fn open() -> Result<Runs, Failure> {
    outside_a_run()?;
    Runs::open(Home::locate()?, here::environment(), here::cwd()?, Box::new(Console))
}

pub fn outside_a_run() -> Result<(), Failure> {
    if agent::AgentClient::find().is_some() {
        return Err(Failure::new("inside a run, the runs and the inbox are out of reach")
            .hint("`memprove pack` shows this run's Task"));
    }
    Ok(())
}

/// Says where the conversation is, unless it was in this terminal.
pub fn point_to_pane(outcome: &Outcome) {
    if let Some(directions) = &outcome.directions {
        output::progress(format_args!("To reach its pane: {}", visible(directions)));
    }
}

struct Console;

impl Audience for Console {
    fn created(&mut self, run: RunId) {
        output::line(run);
    }

    fn say(&mut self, words: &str) {
        output::progress(visible(words));
    }

    fn warn(&mut self, words: &str) {
        output::warn(words);
    }

    fn has_terminal(&self) -> bool {
        std::io::stdin().is_terminal() && std::io::stdout().is_terminal()
    }
}
