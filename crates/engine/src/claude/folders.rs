//! Where Claude Code writes outside the folder that it works in.

use std::path::{Path, PathBuf};

use baton_core::call::EngineFolders;
use baton_core::launch::Environment;
use baton_core::project::Project;

use super::files::{CONFIG_VARIABLE, Files, entries, read_settings};
use super::managed;

pub const MEMORY_SETTING: &str = "autoMemoryDirectory";

/// A longer name of a project's folder is cut here, and gets a hash.
const NAME_LIMIT: usize = 200;

/// The entries of a `.claude` folder that the person writes, and Claude Code only reads.
const PERSONS: [&str; 8] = [
    "CLAUDE.md",
    "CLAUDE.local.md",
    "agents",
    "commands",
    "hooks",
    "output-styles",
    "rules",
    "skills",
];

pub fn of_agent(files: &Files, env: &Environment, project: &Project) -> EngineFolders {
    let memory = configured_memory(files, project)
        .unwrap_or_else(|| default_memory(files, env, persons_root(project)));
    let worktrees = project.is_git().then(|| worktrees_root(project).join(".claude/worktrees"));
    EngineFolders {
        notes: vec![memory, files.folder.join("plans"), files.folder.join("agent-memory")],
        subagent_worktrees: worktrees.into_iter().map(|folder| (folder, "agent-")).collect(),
    }
}

/// The memory of the person's own conversations, if one in a worktree would have another.
pub fn memory_to_name(files: &Files, env: &Environment, project: &Project) -> Option<PathBuf> {
    let root = persons_root(project);
    let differs = root != worktrees_root(project) && configured_memory(files, project).is_none();
    differs.then(|| default_memory(files, env, root))
}

pub fn written(files: &Files, env: &Environment, project: &Project) -> Vec<PathBuf> {
    let usual = |variable, folder| env.get(variable).map_or(files.home.join(folder), PathBuf::from);
    let mut paths = vec![files.folder.clone(), worktrees_root(project).join(".claude")];
    // Any entry may be a link that leads elsewhere.
    let inside = paths.iter().cloned().chain([files.projects()]).flat_map(|it| entries(&it));
    let is_own = |path: &PathBuf| !PERSONS.iter().any(|name| path.ends_with(name));
    let links: Vec<_> = inside.filter(|path| path.is_symlink() && is_own(path)).collect();
    paths.extend(links.into_iter().chain([files.state.clone()]).filter(|path| path.exists()));
    paths.extend(of_agent(files, env, project).notes);
    paths.push(usual("XDG_CACHE_HOME", ".cache").join("claude-cli-nodejs"));
    paths.push(usual("XDG_STATE_HOME", ".local/state").join("claude"));
    let named = ["CLAUDE_CODE_TMPDIR", "CLAUDE_CODE_PLUGIN_CACHE_DIR"];
    paths.extend(named.into_iter().filter_map(|name| env.get(name)).map(PathBuf::from));
    paths.retain(|path| path.is_absolute());
    paths
}

/// The folder that Claude Code takes for the project's when it runs in a linked worktree. That is
/// the git directory for a submodule or a bare repository.
fn worktrees_root(project: &Project) -> &Path {
    match &project.git_dir {
        Some(git_dir) if git_dir.ends_with(".git") => git_dir.parent().unwrap_or(git_dir),
        git_dir => git_dir.as_deref().unwrap_or(&project.root),
    }
}

/// The folder that Claude Code takes for the project's when it runs in the checkout.
fn persons_root(project: &Project) -> &Path {
    let link = std::fs::read_to_string(project.root.join(".git")).unwrap_or_default();
    let git_dir = link.trim_end().strip_prefix("gitdir: ").map(|path| project.root.join(path));
    match git_dir {
        Some(git_dir) if git_dir.join("commondir").exists() => worktrees_root(project),
        _ => &project.root,
    }
}

/// Never from the worktree's settings, which the agent writes.
fn configured_memory(files: &Files, project: &Project) -> Option<PathBuf> {
    let mut sources = managed::files(&files.folder);
    sources.push(project.root.join(".claude/settings.local.json"));
    sources.push(project.root.join(".claude/settings.json"));
    sources.push(files.folder.join("settings.json"));
    let named = |file: &PathBuf| {
        let folder = read_settings(file)[MEMORY_SETTING].as_str()?.to_owned();
        let is_personal = !file.starts_with(project.root.join(".claude"));
        (is_personal || files.trusts(project)).then_some(folder)
    };
    let folder = sources.iter().find_map(named)?;
    let folder = folder.strip_prefix("~/").map_or(PathBuf::from(&folder), |it| files.home.join(it));
    folder.is_absolute().then_some(folder)
}

fn default_memory(files: &Files, env: &Environment, root: &Path) -> PathBuf {
    let named = env.get(CONFIG_VARIABLE).and(env.get("CLAUDE_CODE_PROJECT_DIR_NAME"));
    let name = named.map_or_else(|| project_name(root), str::to_owned);
    files.projects().join(name).join("memory")
}

/// The name of a project's folder under `projects`.
fn project_name(root: &Path) -> String {
    let units: Vec<u16> = root.to_string_lossy().encode_utf16().collect();
    let letter = |unit: &u16| u8::try_from(*unit).ok().filter(u8::is_ascii_alphanumeric);
    let name = units.iter().take(NAME_LIMIT).map(|unit| letter(unit).map_or('-', char::from));
    let name: String = name.collect();
    if units.len() <= NAME_LIMIT {
        return name;
    }
    let add = |hash: i32, unit: &u16| hash.wrapping_mul(31).wrapping_add(i32::from(*unit));
    let hash = units.iter().fold(0, add).unsigned_abs();
    let rests = std::iter::successors(Some(hash), |rest| (*rest >= 36).then_some(rest / 36));
    let digits: Vec<char> = rests.filter_map(|rest| char::from_digit(rest % 36, 36)).collect();
    format!("{name}-{}", digits.iter().rev().collect::<String>())
}
