//! `memprove hook install`, `hook uninstall`, `mcp print-config`, `doctor` and `init`.

mod client;
mod doctor;
mod files;
mod install;

use std::path::Path;

use baton_testkit::{Ran, Scene, Value, json, tools};

const SETTINGS: &str = ".claude/settings.local.json";
const MCP: &str = ".mcp.json";
const EXCLUDE: &str = ".git/info/exclude";

/// A team's `.mcp.json`, with no server that a client would try to start.
const TEAM_MCP: &str = "{ \"mcpServers\": {} }\n";

#[track_caller]
fn install(scene: &Scene) -> Ran {
    scene.memprove(["hook", "install", "--allow-tools"]).ok()
}

#[track_caller]
fn uninstall(scene: &Scene) -> Ran {
    scene.memprove(["hook", "uninstall"]).ok()
}

#[track_caller]
fn load(scene: &Scene, path: impl AsRef<Path>) -> Value {
    scene.read(path).trim_start_matches('\u{feff}').parse().unwrap()
}

fn program() -> String {
    tools::binaries().join("memprove").display().to_string()
}

fn the_three_rules() -> Value {
    json!(["mcp__memprove", "Bash(memprove run:*)", format!("Bash({} run:*)", program())])
}

/// A second `memprove`, in a folder of the scene. `cp` makes it because a file that this process
/// had open for writing while another thread forked could not be executed.
fn copy_of_memprove(scene: &Scene, folder: &str) -> String {
    let copy = scene.root().join(folder).join("memprove");
    scene.command("install").arg("-D").arg(program()).arg(&copy).ok();
    copy.display().to_string()
}
