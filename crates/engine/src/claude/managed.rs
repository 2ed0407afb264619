//! The settings that an organisation imposes. They only explain why a gate is missing: they also
//! come from places that can't be read here, so they never show that it is there.

use std::path::{Path, PathBuf};

use baton_core::failure::Failure;
use serde_json::Value;

use super::files::{files_in, read_json};
use crate::check::{Outcome, fail, good, warn};

pub const MANAGED_SETTINGS: &str = if baton_platform::IS_MACOS {
    "/Library/Application Support/ClaudeCode/managed-settings.json"
} else {
    "/etc/claude-code/managed-settings.json"
};

pub const WAY_OUT: &str = "run without `--attended`, since a headless run's gate needs no such \
                           hooks, or ask your administrator to allow them";

/// `config` is the person's folder, where the engine keeps what it has fetched from a server.
pub fn files(config: &Path) -> Vec<PathBuf> {
    [machine_files(), vec![config.join("remote-settings.json")]].concat()
}

/// Those that hold for every home folder.
pub fn machine_files() -> Vec<PathBuf> {
    let main = Path::new(MANAGED_SETTINGS);
    files_in(&main.with_extension("d"), "json").chain([main.to_owned()]).collect()
}

/// What the managed settings mean for a run. `None` where there are none.
pub fn check(config: &Path) -> Option<Outcome> {
    let found: Vec<_> = files(config).into_iter().filter(|file| file.exists()).collect();
    let first = found.first()?;
    let settings = || found.iter().filter_map(|file| Some((file.display(), read_json(file)?)));
    let setting = |pointer: &str| {
        let (file, _) = settings().find(|(_, it)| it.pointer(pointer).is_some_and(is_on))?;
        Some(format!("{} in {file}", pointer.rsplit('/').next()?))
    };
    let ask = "ask your administrator";
    let fatal = setting("/disableSideloadFlags").or_else(|| setting("/env/CLAUDE_CODE_SIMPLE"));
    if let Some(setting) = fatal {
        return Some(fail(format!("{setting} keeps Baton's gate out, so no run can start"), ask));
    }
    let no_hooks = found.iter().find_map(|file| forbids_hooks(file)).map(|cause| {
        format!("{}, so attended runs are refused and a take-over has no gate", cause.message)
    });
    let no_rules = setting("/allowManagedPermissionRulesOnly")
        .map(|setting| format!("{setting} voids your own permission rules, and memprove's"));
    let limits_servers = |(_, it): &(_, Value)| {
        let names = |key: &str, name: &str| {
            it[key].as_array().map(|servers| servers.iter().any(|it| it["serverName"] == name))
        };
        ["loopkeep", "memprove"].into_iter().any(|name| {
            names("allowedMcpServers", name) == Some(false)
                || names("deniedMcpServers", name) == Some(true)
        })
    };
    let no_tools = settings().find(limits_servers).map(|(file, _)| {
        format!(
            "allowedMcpServers or deniedMcpServers in {file} may keep the servers loopkeep and \
             memprove, and so a run's tools, from the agent"
        )
    });
    let unreadable = found.iter().find(|file| read_json(file).is_none());
    let unreadable = unreadable.map(|file| format!("{} can't be read as JSON", file.display()));
    let problems: Vec<_> =
        [no_hooks, no_rules, no_tools, unreadable].into_iter().flatten().collect();
    Some(match problems.as_slice() {
        [] => good(format!("nothing in {} stands in a run's way", first.display())),
        _ => warn(problems.join("; "), ask),
    })
}

/// Says which setting in this file decides where the engine's requests go, or with what login.
pub fn fixes_provider(file: &Path) -> Option<String> {
    let settings = read_json(file)?;
    let keys = [
        "allowedProviders",
        "forceLoginGatewayUrl",
        "forceLoginMethod",
        "forceLoginOrgUUID",
        "forceRemoteSettingsRefresh",
    ];
    let routes = |name: &&str| {
        name.starts_with("CLAUDE_CODE_USE_") && is_on(&settings["env"][*name])
            || ["ANTHROPIC_API_KEY", "ANTHROPIC_BASE_URL", "HTTP_PROXY", "http_proxy"]
                .contains(name)
    };
    let variables = settings["env"].as_object().into_iter().flat_map(|env| env.keys());
    let key = keys.into_iter().find(|key| !settings[key].is_null() && settings[key] != false);
    let key = key.or_else(|| variables.map(String::as_str).find(routes))?;
    Some(format!("{key} in {} would keep Claude Code from a scripted model", file.display()))
}

/// Says which setting in this file makes the engine drop Baton's hooks, if any does.
pub fn forbids_hooks(file: &Path) -> Option<Failure> {
    let settings = read_json(file)?;
    let switches = ["allowManagedHooksOnly", "disableAllHooks"];
    let switch = switches.into_iter().find(|key| settings[key] == true);
    let variable = |name: &'static str| is_on(&settings["env"][name]).then_some(name);
    // This one stops a headless run's gate too.
    let simple = variable("CLAUDE_CODE_SIMPLE");
    let key = simple.or(switch).or_else(|| variable("CLAUDE_CODE_SAFE_MODE"))?;
    let cause = format!("{key} in {} makes Claude Code drop Baton's hooks", file.display());
    let way_out = if simple.is_some() { "ask your administrator to allow hooks" } else { WAY_OUT };
    Some(Failure::new(cause).hint(way_out))
}

/// Whether the engine takes this value of a variable for a yes.
pub fn is_on(value: &Value) -> bool {
    let word = value.as_str().map_or_else(|| value.to_string(), |text| text.trim().to_lowercase());
    ["1", "true", "yes", "on"].contains(&word.as_str())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_headless_run_is_the_way_out_only_where_it_has_a_gate() {
        let file = tempfile::NamedTempFile::new().unwrap();
        for (variable, has_gate) in [("CLAUDE_CODE_SAFE_MODE", true), ("CLAUDE_CODE_SIMPLE", false)]
        {
            std::fs::write(&file, format!(r#"{{"env":{{"{variable}":"1"}}}}"#)).unwrap();
            let failure = format!("{:?}", forbids_hooks(file.path()).unwrap());
            assert!(failure.contains(variable), "{failure}");
            assert_eq!(failure.contains("without `--attended`"), has_gate, "{failure}");
        }
    }
}
