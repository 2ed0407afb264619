//! `memprove hook uninstall`

use baton::output;
use baton_core::failure::Failure;
use baton_tasks::install::{Site, uninstall};

pub fn run(site: &Site) -> Result<(), Failure> {
    let changed = uninstall(site)?;
    if changed.is_empty() {
        output::line("memprove is not installed here; nothing changed.");
    } else {
        output::line("Removed memprove from Claude Code; the ledger and its Tasks stay:");
        super::list(site, &changed);
    }
    Ok(())
}
