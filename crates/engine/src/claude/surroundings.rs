//! What applies to Claude Code in the person's checkout because of where that is, and so would not
//! apply in a worktree.

use std::path::{Path, PathBuf};

use baton_core::launch::Environment;
use baton_core::run::Spec;

use super::files::{Files, read_settings};
use super::folders;

const INSTRUCTIONS: [&str; 4] =
    ["CLAUDE.md", "CLAUDE.local.md", ".claude/CLAUDE.md", ".claude/rules"];

const PROJECT_SETTINGS: [&str; 2] = [".claude/settings.json", ".claude/settings.local.json"];

/// The tools whose rules hold a path.
const FILE_TOOLS: [&str; 7] =
    ["Edit", "Glob", "Grep", "MultiEdit", "NotebookEdit", "Read", "Write"];

#[derive(Default)]
pub struct Surroundings {
    /// The folders above the checkout that have instructions, the outermost first.
    pub instruction_folders: Vec<PathBuf>,
    /// The `deny` rules that hold in the checkout, and that the worktree's own settings don't give.
    pub deny_rules: Vec<String>,
    /// The person's memory, where the worktree would get another.
    pub memory: Option<PathBuf>,
}

impl Surroundings {
    pub fn of(spec: &Spec, files: &Files, env: &Environment) -> Self {
        let Some(worktree) = &spec.worktree else { return Self::default() };
        Self {
            instruction_folders: instruction_folders(spec, &worktree.checkout, files),
            deny_rules: deny_rules(spec, &worktree.checkout, files),
            memory: folders::memory_to_name(files, env, &spec.project),
        }
    }
}

fn instruction_folders(spec: &Spec, checkout: &Path, files: &Files) -> Vec<PathBuf> {
    let instructions = |folder: &Path| {
        let paths = INSTRUCTIONS.map(|name| folder.join(name));
        paths.into_iter().filter_map(|path| path.canonicalize().ok())
    };
    let mut read: Vec<PathBuf> = spec.workdir.ancestors().skip(1).flat_map(instructions).collect();
    let personal = ["CLAUDE.md", "rules"].map(|name| files.folder.join(name));
    read.extend(personal.iter().filter_map(|path| path.canonicalize().ok()));
    let above = checkout.ancestors().skip(1).filter(|it| !it.starts_with(&spec.project.root));
    let missed = above.filter(|folder| instructions(folder).any(|path| !read.contains(&path)));
    let mut folders: Vec<PathBuf> = missed.map(Path::to_owned).collect();
    folders.reverse();
    folders
}

/// The rules that name the checkout by its path, rewritten for the worktree, and those
/// that the worktree's settings lack, as when they are not committed or the run starts further back.
fn deny_rules(spec: &Spec, checkout: &Path, files: &Files) -> Vec<String> {
    let start = checkout.join(spec.subfolder().unwrap_or(Path::new("")));
    let sources = [
        files.folder.join("settings.json"),
        spec.project.root.join(".claude/settings.local.json"),
        start.join(".claude/settings.json"),
        start.join(".claude/settings.local.json"),
    ];
    let mut spellings = vec![format!("/{}", checkout.display())];
    spellings.extend(checkout.strip_prefix(&files.home).map(|it| format!("~/{}", it.display())));
    let moved = |rule: &str| {
        let (tool, pattern) = rule.split_once('(')?;
        let rest = spellings.iter().find_map(|it| pattern.strip_prefix(it)?.strip_prefix('/'))?;
        Some(format!("{tool}(/{}/{rest}", spec.workdir.display()))
    };
    let listed = |file: &Path| -> Vec<String> {
        let settings = read_settings(file);
        let rules = settings["permissions"]["deny"].as_array().into_iter().flatten();
        rules.filter_map(|rule| rule.as_str().map(str::to_owned)).collect()
    };
    let all = sources.iter().flat_map(|file| listed(file));
    let mut rules: Vec<String> = all.filter_map(|rule| moved(&rule)).collect();
    let folder = spec.start_folder();
    for name in PROJECT_SETTINGS {
        let present = listed(&folder.join(name));
        let lacking = listed(&start.join(name)).into_iter().filter(|rule| !present.contains(rule));
        rules.extend(lacking.map(|rule| anchored(&rule, &folder).unwrap_or(rule)));
    }
    rules.sort();
    rules.dedup();
    rules
}

/// A path with one leading slash counts from the folder of its settings, so elsewhere the rule has
/// to name that `folder`.
fn anchored(rule: &str, folder: &Path) -> Option<String> {
    let (tool, rest) = rule.split_once("(/")?;
    let is_relative = FILE_TOOLS.contains(&tool) && !rest.starts_with('/');
    is_relative.then(|| format!("{tool}(/{}/{rest}", folder.display()))
}
