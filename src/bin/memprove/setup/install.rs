//! `memprove hook install`

use baton::output;
use baton_core::failure::Failure;
use baton_core::text::one_line;
use baton_engine::setup::SetupTarget;

use super::client::Choice;
use super::target::list;

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    pub client: Choice,
    /// Also let an agent use the tools and `memprove run` unasked, and so run any command
    #[arg(long)]
    allow_tools: bool,
}

pub fn run(target: &SetupTarget, args: &Args) -> Result<(), Failure> {
    target.refuse_in_a_run()?;
    let engine = args.client.or_installed();
    let installed = engine.integration().install(target, args.allow_tools)?;
    if installed.changed.is_empty() {
        output::line("memprove is already installed here; nothing changed.");
    } else {
        let name = engine.display_name();
        output::line(format_args!("Installed memprove for {name}, from its next start:"));
        list(target, &installed.changed);
    }
    installed.notes.iter().for_each(|note| output::line(one_line(note)));
    Ok(())
}
