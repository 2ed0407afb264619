//! `lk switch`

use std::process::ExitCode;

use baton::output;
use baton_core::failure::Failure;
use baton_core::ids::EngineId;
use baton_runs::Switch;

use crate::console::{self, Target};
use crate::model::{ModelArgs, engine_names};
use crate::prompt;

/// Let a live, paused or ended run go on with another engine
///
/// The agent stops and its work is committed. The next one starts in the same worktree with the
/// prompt, the Pack, your guidance, the diff so far, the last check and the last agent's latest
/// words. An engine that has had the run before resumes its own conversation.
#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    run: Target,
    /// The engine that is to take over
    #[arg(long, value_parser = engine_names(), ignore_case = true)]
    engine: EngineId,
    #[command(flatten)]
    model: ModelArgs,
    /// A follow-up for it; `-` reads it from standard input
    #[arg(short, long, allow_hyphen_values = true)]
    prompt: Option<String>,
    /// A new limit for the whole run, unless it is live: time=4h, steps=off. Can be repeated
    #[arg(long, value_name = "KEY=VALUE")]
    budget: Vec<String>,
}

pub fn run(Args { run, engine, model, prompt, budget }: Args) -> Result<ExitCode, Failure> {
    let (mut runs, id) = run.open()?;
    let (prompt, model) = (prompt::resolve(prompt)?, model.into());
    let outcome = runs.switch(id, Switch { engine, model, prompt, budget })?;
    if !outcome.was_here {
        let name = baton_engine::get(engine).display_name();
        output::line(format_args!("{id} goes on with {name}. `lk logs -f {id}` follows it."));
        console::point_to_pane(&outcome);
    }
    Ok(ExitCode::SUCCESS)
}
