//! The files of a working copy that Codex reads: instructions, settings, rules, hooks and skills.

use std::path::Path;

use crate::project_files::{Layout, Named, path_words};

pub const LAYOUT: Layout = Layout {
    names: &[".codex", ".agents", "AGENTS.md", "AGENTS.override.md"],
    worktrees: ".codex/worktrees",
    read,
};

/// The keys of settings whose values are commands, words of one, or files of instructions.
const PATH_KEYS: [&str; 5] = ["command", "args", "notify", "_file", "_filenames"];

fn read(path: &Path, full: &Path) -> Named {
    if !path.ends_with("config.toml") && !path.ends_with("hooks.json") {
        return Named::default();
    }
    let text = std::fs::read_to_string(full).unwrap_or_default();
    // A line that starts with a quote is an item of a list that goes over several.
    let names_paths = |line: &&str| {
        let is_item = line.trim_start().starts_with(['"', '\'']) && !line.contains("\":");
        is_item || PATH_KEYS.iter().any(|key| line.contains(key))
    };
    let words: Vec<_> = text.lines().filter(names_paths).flat_map(path_words).collect();
    // Some of them count from the settings' own folder.
    Named { imports: words.iter().filter(|it| it.ends_with(".md")).cloned().collect(), words }
}
