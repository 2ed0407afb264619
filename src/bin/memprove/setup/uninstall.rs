//! `memprove hook uninstall`

use baton::output;
use baton_core::failure::Failure;
use baton_engine::setup::SetupTarget;

use super::client::Choice;
use super::target::list;

pub fn run(choice: &Choice, target: &SetupTarget) -> Result<(), Failure> {
    target.refuse_in_a_run()?;
    let mut found = false;
    for engine in choice.or_all(target) {
        let changed = engine.integration().uninstall(target)?;
        if !changed.is_empty() {
            found = true;
            let name = engine.display_name();
            output::line(format_args!(
                "Removed memprove from {name}; the ledger and its Tasks stay:"
            ));
            list(target, &changed);
        }
    }
    if !found {
        output::line("memprove is not installed here; nothing changed.");
    }
    Ok(())
}
