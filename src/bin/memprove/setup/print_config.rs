//! `memprove mcp print-config`

use baton::output;
use baton_core::failure::Failure;
use baton_engine::Engine;
use baton_engine::setup::Program;

#[derive(clap::Args)]
pub struct Args {
    /// Print the JSON without the note on where it goes
    #[arg(long)]
    json: bool,
}

pub fn run(engine: &dyn Engine, program: &Program, args: &Args) -> Result<(), Failure> {
    let (config, note) = engine.integration().manual_config(program);
    output::json(&config)?;
    if !args.json {
        output::progress(note);
    }
    Ok(())
}
