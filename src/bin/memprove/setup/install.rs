//! `memprove hook install`

use baton::output;
use baton_core::failure::Failure;
use baton_core::text::one_line;
use baton_tasks::install::{Scope, Site, install};

#[derive(clap::Args)]
pub struct Args {
    /// Also let an agent use the tools and `memprove run` unasked, and so run any command
    #[arg(long)]
    allow_tools: bool,
}

pub fn run(site: &Site, args: &Args) -> Result<(), Failure> {
    let installed = install(site, args.allow_tools)?;
    if installed.changed.is_empty() {
        output::line("memprove is already installed here; nothing changed.");
    } else {
        output::line("Installed memprove for Claude Code, from its next start:");
        super::list(site, &installed.changed);
    }
    if installed.scope == Scope::Local {
        output::line("The server is registered at Claude Code's local scope, not in .mcp.json.");
    }
    if args.allow_tools {
        output::line(format_args!("Allowed: {}", one_line(&site.program.allow_rules().join(", "))));
        output::line(
            "Note that Bash(memprove run:*) lets the agent run any command without asking.",
        );
    }
    Ok(())
}
