//! Where a project keeps its settings for Codex.

use std::path::PathBuf;

use crate::setup::SetupTarget;

pub const CONFIG: &str = ".codex/config.toml";
pub const HOOKS: &str = ".codex/hooks.json";
pub const RULES: &str = ".codex/rules/memprove.rules";

pub fn config(target: &SetupTarget) -> PathBuf {
    target.top.join(CONFIG)
}

/// A linked worktree reads the main checkout's hooks, and its own copy of the rest.
pub fn hooks(target: &SetupTarget) -> PathBuf {
    target.project.root.join(HOOKS)
}

pub fn rules(target: &SetupTarget) -> PathBuf {
    target.top.join(RULES)
}
