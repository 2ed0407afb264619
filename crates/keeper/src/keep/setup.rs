//! The job that sets up a new worktree: its submodules, its ignored files and the project's `setup`.

use std::sync::Arc;

use baton_core::failure::Failure;
use baton_core::launch::Exit;
use baton_core::run::Run;
use baton_core::text;
use baton_process::Limit;

use super::settings::Settings;

/// How much of the end of a failed `setup`'s output the run's reason keeps, in lines.
const LAST_LINES: usize = 5;

pub fn is_needed(settings: &Settings, run: &Run, limit: &Limit) -> Result<bool, Failure> {
    let workspace = settings.workspace(limit)?;
    if run.spec.worktree.is_none() || workspace.is_set_up() {
        return Ok(false);
    }
    if !run.spec.workdir.join(".git").exists() && settings.ensure_workdir(run, limit).is_err() {
        // Starting the engine says why.
        return Ok(limit.check().map(|()| false)?);
    }
    Ok(settings.config.setup.is_some() || workspace.needs_setup(&settings.checkout(limit)?))
}

/// Returns warnings.
pub fn run(settings: &Arc<Settings>, _: &Run, limit: &Limit) -> Result<Vec<String>, Failure> {
    let workspace = settings.workspace(limit)?;
    let warnings = workspace.set_up(&settings.checkout(limit)?)?;
    if let Some(line) = &settings.config.setup {
        let outcome = settings.run_shell(line, limit)?;
        if outcome.exit != Exit::Code(0) {
            let lines: Vec<&str> = outcome.tail.lines().collect();
            let end = text::gist(&lines[lines.len().saturating_sub(LAST_LINES)..].join("\n"), 600);
            return Err(Failure::new(format!("`setup` ended with {}: {end}", outcome.exit)));
        }
    }
    workspace.mark_set_up()?;
    Ok(warnings)
}
