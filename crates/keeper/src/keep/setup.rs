//! The job that sets up a new worktree: its submodules, its ignored files and the project's `setup`.

use std::path::PathBuf;
use std::sync::Arc;

use baton_core::failure::Failure;
use baton_core::launch::Exit;
use baton_core::run::Run;
use baton_core::text;
use baton_process::Limit;

use super::check::dependency_folders;
use super::settings::{Settings, Shell};

/// How much of the end of a failed `setup`'s output the run's reason keeps, in lines.
const LAST_LINES: usize = 5;

pub fn is_needed(settings: &Settings, run: &Run, limit: &Limit) -> Result<bool, Failure> {
    let is_set_up = settings.workspace(limit)?.is_set_up();
    let Some(commit) = run.work.last_commit.as_ref().filter(|_| !is_set_up) else {
        return Ok(false);
    };
    let needs_files = settings.checkout(limit)?.needs_setup(commit);
    // Where the commit is gone, starting the engine says so.
    Ok(settings.config.setup.is_some()
        || needs_files.unwrap_or(false)
        || settings.needs_tool_files(limit)?)
}

/// Returns warnings.
pub fn run(settings: &Arc<Settings>, run: &Run, limit: &Limit) -> Result<Vec<String>, Failure> {
    settings.ensure_workdir(run, limit)?;
    let workspace = settings.workspace(limit)?;
    let mut warnings = workspace.set_up(&settings.checkout(limit)?)?;
    if let Some(line) = &settings.config.setup {
        let outcome = settings.run_shell(line, Shell::in_folder(workspace.top()), limit)?;
        if outcome.exit != Exit::Code(0) {
            let lines: Vec<&str> = outcome.tail.lines().collect();
            let end = text::gist(&lines[lines.len().saturating_sub(LAST_LINES)..].join("\n"), 600);
            return Err(Failure::new(format!("`setup` ended with {}: {end}", outcome.exit)));
        }
        let packages = dependency_folders(&workspace)?;
        let packages: Vec<_> = packages.iter().map(|folder| workspace.top().join(folder)).collect();
        warnings.extend(settings.import_warning(&packages));
    } else {
        // Its copies have to be older than the mark, or they would pass for edited.
        settings.env_in(workspace.top(), limit)?;
    }
    workspace.mark_set_up()?;
    Ok(warnings)
}

/// The checkout's folders of installed packages that `.worktreeinclude` brings into a worktree.
pub fn packages_to_copy(settings: &Settings, limit: &Limit) -> Result<Vec<PathBuf>, Failure> {
    let checkout = settings.checkout(limit)?;
    let copied = checkout.to_include()?;
    let folders = if copied.is_empty() { Vec::new() } else { dependency_folders(&checkout)? };
    let is_copied = |folder: &&PathBuf| copied.iter().any(|file| file.starts_with(folder));
    Ok(folders.iter().filter(is_copied).map(|folder| checkout.top().join(folder)).collect())
}
