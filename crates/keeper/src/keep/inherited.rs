//! What a run's processes must not inherit from whoever started it.

use std::path::{Path, PathBuf};

use baton_core::launch::Environment;

/// These would point the agent at the caller's repository, Session or Task, or give it the
/// password of a team's ledger.
const NEVER: [&str; 13] = [
    "GIT_COMMON_DIR",
    "GIT_DIR",
    "GIT_INDEX_FILE",
    "GIT_OBJECT_DIRECTORY",
    "GIT_PREFIX",
    "GIT_WORK_TREE",
    "MEMPROVE_AGENT_NAME",
    "MEMPROVE_AGENT_ROLE",
    "MEMPROVE_CLIENT_SESSION",
    baton_tasks::URL_VARIABLE,
    "MEMPROVE_PARENT_SESSION",
    "MEMPROVE_TASK",
    "OLDPWD",
];

/// Each holds a folder, or a list of them, in which programs or libraries are looked for.
const SEARCHED: [&str; 7] = [
    "CONDA_PREFIX",
    "NODE_PATH",
    "PATH",
    "PYTHONHOME",
    "PYTHONPATH",
    "UV_PROJECT_ENVIRONMENT",
    "VIRTUAL_ENV",
];

pub fn drop_callers_own(env: &mut Environment) {
    NEVER.iter().for_each(|name| env.remove(name));
}

/// Drops what would make a check in a worktree test the code of `checkout`, and says what that was.
pub fn drop_paths_into(checkout: &Path, env: &mut Environment) -> Vec<String> {
    let python = env.get("VIRTUAL_ENV").map(PathBuf::from);
    let python = python.filter(|python| has_editable_install(python, checkout));
    let leads_there = |folder: &PathBuf| {
        folder.is_absolute()
            && (folder.canonicalize().as_ref().unwrap_or(folder).starts_with(checkout)
                || python.as_ref().is_some_and(|python| folder.starts_with(python)))
    };
    let mut dropped = Vec::new();
    for name in SEARCHED {
        let folders = env.get(name).into_iter().flat_map(std::env::split_paths);
        let (wrong, kept): (Vec<_>, Vec<_>) = folders.partition(leads_there);
        dropped.extend(wrong.iter().map(|folder| format!("{} from {name}", folder.display())));
        match std::env::join_paths(&kept) {
            _ if wrong.is_empty() => {}
            Ok(joined) if !kept.is_empty() => env.set(name, joined),
            _ => env.remove(name),
        }
    }
    dropped
}

/// A virtual environment elsewhere, as Poetry makes them, can still import from the checkout.
pub fn has_editable_install(python: &Path, checkout: &Path) -> bool {
    editable_install(python, checkout).is_some()
}

/// The path in `checkout` that this Python imports from.
pub fn editable_install(python: &Path, checkout: &Path) -> Option<PathBuf> {
    let entries = |folder: PathBuf| {
        folder.read_dir().into_iter().flatten().flatten().map(|entry| entry.path())
    };
    let is_link = |file: &PathBuf| {
        let name = file.file_name().unwrap_or_default().to_string_lossy();
        name.starts_with("__editable__") || name.ends_with(".pth") || name.ends_with(".egg-link")
    };
    let links = entries(python.join("lib"))
        .flat_map(|version| ["site-packages", "dist-packages"].map(|name| version.join(name)))
        .flat_map(entries)
        .filter(is_link);
    links.filter_map(|file| std::fs::read_to_string(file).ok()).find_map(|text| {
        let mut paths = text.split(['\n', '\r', '\'', '"']).map(Path::new);
        paths.find(|path| path.starts_with(checkout)).map(Path::to_owned)
    })
}
