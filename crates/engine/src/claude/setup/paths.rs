//! Where Claude Code's settings are.

use std::path::PathBuf;

use crate::claude::files::Files;
use crate::claude::managed::MANAGED_SETTINGS;
use crate::setup::SetupTarget;

pub fn local_settings(target: &SetupTarget) -> PathBuf {
    target.project.root.join(".claude/settings.local.json")
}

pub fn mcp_json(target: &SetupTarget) -> PathBuf {
    target.project.root.join(".mcp.json")
}

pub fn client_config(target: &SetupTarget) -> PathBuf {
    Files::of(&target.env, &target.user_home).state
}

/// The settings that a client started here reads, those that win first.
pub fn settings_files(target: &SetupTarget) -> Vec<PathBuf> {
    let mut files = vec![
        PathBuf::from(MANAGED_SETTINGS),
        local_settings(target),
        target.top.join(".claude/settings.local.json"),
        target.top.join(".claude/settings.json"),
        Files::of(&target.env, &target.user_home).folder.join("settings.json"),
    ];
    files.dedup();
    files
}
