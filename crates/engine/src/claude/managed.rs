//! The settings that an organisation imposes. They only explain why a gate is missing: they also
//! come from places that can't be read here, so they never show that it is there.

use std::path::{Path, PathBuf};

use baton_core::failure::Failure;
use serde_json::Value;

use super::files::files_in;

pub const MANAGED_SETTINGS: &str = "/etc/claude-code/managed-settings.json";

pub const WAY_OUT: &str = "run without `--attended`, since a headless run's gate needs no such \
                           hooks, or ask your administrator to allow them";

/// `config` is the person's folder, where the engine keeps what it has fetched from a server.
pub fn files(config: &Path) -> Vec<PathBuf> {
    let main = Path::new(MANAGED_SETTINGS);
    let parts = files_in(&main.with_extension("d"), "json");
    parts.chain([main.to_owned(), config.join("remote-settings.json")]).collect()
}

/// Says which setting in this file makes the engine drop Baton's hooks, if any does.
pub fn forbids_hooks(file: &Path) -> Option<Failure> {
    let text = std::fs::read_to_string(file).ok()?;
    let settings: Value = serde_json::from_str(text.trim_start_matches('\u{feff}')).ok()?;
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
