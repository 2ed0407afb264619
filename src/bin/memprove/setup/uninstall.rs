//! `memprove hook uninstall`

use baton::output;
use baton_core::failure::Failure;
use baton_engine::Engine;
use baton_engine::setup::SetupTarget;

use super::target::list;

pub fn run(engine: &dyn Engine, target: &SetupTarget) -> Result<(), Failure> {
    target.refuse_in_a_run()?;
    let changed = engine.integration().uninstall(target)?;
    if changed.is_empty() {
        output::line("memprove is not installed here; nothing changed.");
    } else {
        let name = engine.display_name();
        output::line(format_args!("Removed memprove from {name}; the ledger and its Tasks stay:"));
        list(target, &changed);
    }
    Ok(())
}
