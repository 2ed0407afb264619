//! What applies to Claude Code in the person's checkout because of where that is, and so would not
//! apply in a worktree.

use std::path::{Path, PathBuf};

use baton_core::launch::Environment;
use baton_core::run::Spec;

use super::files::{Files, read_settings};
use super::folders;

const INSTRUCTIONS: [&str; 4] =
    ["CLAUDE.md", "CLAUDE.local.md", ".claude/CLAUDE.md", ".claude/rules"];

#[derive(Default)]
pub struct Surroundings {
    /// The folders above the checkout that have instructions, the outermost first.
    pub instruction_folders: Vec<PathBuf>,
    /// For each deny rule that names the checkout by its path, the same for the worktree.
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
    let mut rules = Vec::new();
    for settings in sources.iter().map(|file| read_settings(file)) {
        let denied = settings["permissions"]["deny"].as_array().into_iter().flatten();
        rules.extend(denied.filter_map(|rule| moved(rule.as_str()?)));
    }
    rules.sort();
    rules.dedup();
    rules
}
