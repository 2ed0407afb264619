//! `memprove mcp print-config`

use baton::output;
use baton_core::failure::Failure;
use baton_tasks::install::{Program, config};

#[derive(clap::Args)]
pub struct Args {
    /// Print the JSON without the note on where it goes
    #[arg(long)]
    json: bool,
}

pub fn run(program: &Program, args: &Args) -> Result<(), Failure> {
    output::json(&config(program))?;
    if !args.json {
        output::progress(
            "`mcpServers` goes in .mcp.json, and `permissions` in .claude/settings.local.json.\n\
             Bash(memprove run:*) lets the agent run any command without asking.\n\
             `memprove hook install --allow-tools` writes both, and the hooks.",
        );
    }
    Ok(())
}
