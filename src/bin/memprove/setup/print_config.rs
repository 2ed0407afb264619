//! `memprove mcp print-config`

use baton::output;
use baton_core::failure::Failure;
use baton_engine::setup::Program;

use super::client::Choice;

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    client: Choice,
    /// Print the JSON without the note on where it goes
    #[arg(long)]
    json: bool,
}

pub fn run(program: &Program, args: &Args) -> Result<(), Failure> {
    let integration = args.client.or_installed().integration();
    let (config, note) = integration.manual_config(program);
    match integration.manual_config_text(program).filter(|_| !args.json) {
        Some(text) => text.lines().for_each(output::line),
        None => output::json(&config)?,
    }
    if !args.json {
        output::progress(note);
    }
    Ok(())
}
