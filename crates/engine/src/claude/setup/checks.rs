//! Checks of what `hook install` writes, and of the settings that would undo it.

use serde_json::Value;

use super::layers::Layers;
use super::paths;
use super::server::{NAME, Scope, Server};
use super::settings::{ALLOW, APPROVED, HOOKS, allow_rules, require_untracked};
use crate::check::{Outcome, fail, good, warn};
use crate::claude::managed::MANAGED_SETTINGS;
use crate::setup::edit::Edit;
use crate::setup::json;
use crate::setup::{SetupTarget, git};

const INSTALL: &str = "run `memprove hook install`";

pub fn git(target: &SetupTarget) -> Outcome {
    let settings = paths::local_settings(target);
    require_untracked(target)?;
    if git::is_untracked_and_unignored(target, &settings)? {
        let name = target.show(&settings);
        return warn(
            format!("git does not ignore {name}"),
            format!("{INSTALL}, or add it to .gitignore"),
        );
    }
    good(format!("{} is out of git", target.show(&settings)))
}

pub fn hooks(target: &SetupTarget, layers: &Layers) -> Outcome {
    if let Some(file) = layers.turns_on(&["disableAllHooks"]) {
        let fix = format!("remove disableAllHooks from {file}");
        return fail(format!("hooks are disabled in {file}"), fix);
    }
    if layers.turns_on(&["allowManagedHooksOnly"]) == Some(MANAGED_SETTINGS) {
        let fix = "ask an administrator to add memprove's hooks there";
        return fail(format!("hooks are disabled unless they are in {MANAGED_SETTINGS}"), fix);
    }
    for variable in ["CLAUDE_CODE_SIMPLE", "CLAUDE_CODE_SAFE_MODE"] {
        let in_file = layers
            .value(&["env", variable])
            .and_then(|(file, value)| Some((file, value.as_str()?)));
        let set = in_file.or_else(|| Some(("the environment", target.env.get(variable)?)));
        if let Some((place, "1" | "true")) = set {
            return fail(
                format!("hooks are disabled by {variable} in {place}"),
                format!("remove {variable} from {place}"),
            );
        }
    }
    let mut other = None;
    for hook in &HOOKS {
        let programs: Vec<_> = layers
            .0
            .iter()
            .flat_map(|(_, settings)| hook.programs(&target.program, settings))
            .collect();
        if programs.is_empty() {
            return fail(format!("the {} hook is not installed", hook.event), INSTALL);
        }
        for program in programs {
            other = other.or(target.check_command(
                &format!("the {} hook", hook.event),
                program.as_str(),
                INSTALL,
            )?);
        }
    }
    other.map_or_else(
        || good("SessionStart and SessionEnd run this memprove"),
        |other| warn(other, INSTALL),
    )
}

pub fn server(target: &SetupTarget, layers: &Layers) -> Outcome {
    let [local, project] = [Scope::Local, Scope::Project].map(|scope| Server { target, scope });
    let (server, entry) = match local.registered()? {
        Some(entry) => (local, Some(entry)),
        // One that lies inside the main checkout finds the file there, by looking upwards.
        None if !target.top.starts_with(&target.project.root) => {
            return fail(
                "this linked worktree does not read the main checkout's .mcp.json",
                format!("{INSTALL} here"),
            );
        }
        None => {
            let entry = project.registered()?;
            (project, entry)
        }
    };
    let Some(entry) = entry else { return fail("the MCP server is not registered", INSTALL) };
    let other = target.check_command(
        "the MCP server",
        entry["command"].as_str().unwrap_or_default(),
        INSTALL,
    )?;
    if is_switched_off(target) {
        return fail(
            "the MCP server is switched off for this project",
            "enable it under `/mcp` in Claude Code",
        );
    }
    if server.scope == Scope::Project {
        if let Some(file) = layers.lists(&["disabledMcpjsonServers"], |name| name == NAME) {
            return fail(
                format!("{file} rejects the MCP server"),
                format!("take {NAME} out of disabledMcpjsonServers"),
            );
        }
        let all = layers.turns_on(&["enableAllProjectMcpServers"]);
        if layers.lists(APPROVED, |name| name == NAME).or(all).is_none() {
            return warn(
                "the MCP server is not approved, so interactive Claude Code will ask",
                INSTALL,
            );
        }
    }
    let place = target.show(&server.path());
    other.map_or_else(
        || good(format!("the MCP server is registered in {place}")),
        |other| warn(other, INSTALL),
    )
}

fn is_switched_off(target: &SetupTarget) -> bool {
    let config = json::load(&paths::client_config(target)).unwrap_or(Value::Null);
    let project = &config["projects"][&*target.project.root.to_string_lossy()];
    json::strings(&project["disabledMcpServers"]).any(|name| name == NAME)
}

pub fn permissions(target: &SetupTarget, layers: &Layers) -> Outcome {
    let rules = allow_rules(&target.program);
    for list in ["deny", "ask"] {
        for rule in &rules {
            if let Some(file) = layers.lists(&["permissions", list], |listed| covers(listed, rule))
            {
                let fix = format!("take that rule out of permissions.{list}");
                return warn(
                    format!("a rule under permissions.{list} in {file} overrules {rule}"),
                    fix,
                );
            }
        }
    }
    let allowed = |rule: &str| layers.lists(ALLOW, |listed| covers(listed, rule)).is_some();
    let missing: Vec<&str> =
        rules.iter().map(String::as_str).filter(|rule| !allowed(rule)).collect();
    if missing.is_empty() {
        return good("an unattended agent may use the tools and `memprove run`");
    }
    let detail = format!("`claude -p` will be refused without {}", missing.join(", "));
    warn(detail, "run `memprove hook install --allow-tools`")
}

/// Whether `listed` is `rule` or a wider one, such as `Bash(memprove:*)` or `Bash`.
fn covers(listed: &str, rule: &str) -> bool {
    let prefix = listed.strip_suffix(":*)").or_else(|| listed.strip_suffix(" *)"));
    let rest = prefix.and_then(|prefix| rule.strip_prefix(prefix));
    listed.trim_end_matches("__*") == rule
        || rest.is_some_and(|rest| rest.starts_with([' ', ':']))
        || (listed == "Bash" && rule.starts_with("Bash("))
}
