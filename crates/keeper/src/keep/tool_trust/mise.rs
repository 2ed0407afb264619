//! mise, which trusts a folder whatever comes to be in it, and only in its paranoid mode a content.
//!
//! So a run has that mode on, and a store of trust of its own. In the person's store, an entry
//! would have their own shell load whatever the agent writes.

use std::collections::BTreeSet;
use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use baton_core::launch::Environment;
use serde::Deserialize;

use super::tool::Tool;

const VERSIONS: &str = ".tool-versions";
const PARANOID: &str = "MISE_PARANOID";
const STORE: &str = "MISE_STATE_DIR";
/// The folders whose `*.toml` are config of the folder that holds them.
const FOLDERS: [&str; 6] =
    [".config/mise/conf.d", ".config/mise", ".mise/conf.d", ".mise", "mise/conf.d", "mise"];

/// The config files among these paths. An ignored folder stands for all that is in it.
pub fn files(top: &Path, listed: &BTreeSet<PathBuf>) -> BTreeSet<PathBuf> {
    let is_config_folder =
        |path: &&PathBuf| [".config", ".mise", "mise"].iter().any(|name| path.ends_with(name));
    let inside = listed.iter().filter(is_config_folder).flat_map(|folder| {
        let folders = ["", "conf.d", "mise", "mise/conf.d"].map(|below| folder.join(below));
        folders.into_iter().flat_map(|folder| {
            let entries = top.join(&folder).read_dir().into_iter().flatten().flatten();
            entries.map(move |entry| folder.join(entry.file_name()))
        })
    });
    let mut files: BTreeSet<PathBuf> = inside.chain(listed.iter().cloned()).collect();
    files.retain(|file| root_of(file).is_some() && top.join(file).is_file());
    files
}

/// The folder that `file` is config for. `None` if it is no config of mise.
pub fn root_of(file: &Path) -> Option<&Path> {
    let (name, folder) = (file.file_name()?.to_str()?, file.parent()?);
    if name == VERSIONS {
        return Some(folder);
    } else if !name.ends_with(".toml") {
        return None;
    } else if name.trim_start_matches('.').starts_with("mise.") {
        return if folder.ends_with(".config") { folder.parent() } else { Some(folder) };
    }
    let own = FOLDERS.iter().map(Path::new).find(|own| folder.ends_with(own))?;
    let is_config = name.starts_with("config.") || own.ends_with("conf.d");
    folder.ancestors().nth(own.iter().count()).filter(|_| is_config)
}

/// Whether mise refuses the file in a new place, also outside its paranoid mode.
pub fn needs_trust(file: &Path) -> bool {
    root_of(file).is_some() && !file.ends_with(VERSIONS)
}

pub struct Mise<'a>(pub Tool<'a>);

#[derive(Deserialize)]
struct Listed {
    path: PathBuf,
}

impl Mise<'_> {
    /// The config files that mise loads for the person where these are, those of folders above too.
    pub fn loaded(&self, top: &Path, files: &BTreeSet<PathBuf>) -> BTreeSet<PathBuf> {
        // `mise.test.toml` is loaded only under `MISE_ENV=test`.
        let profile = |file: &Path| {
            let name = file.file_name()?.to_str()?.trim_start_matches('.');
            name.split('.').nth(1).filter(|it| !["toml", "local"].contains(it)).map(str::to_owned)
        };
        let places: BTreeSet<_> =
            files.iter().filter_map(|file| Some((root_of(file)?, profile(file)))).collect();
        let mut loaded = BTreeSet::new();
        for (root, profile) in places {
            let env = profile.as_ref().map(|profile| ("MISE_ENV", profile.as_ref()));
            let args = ["config", "ls", "--json"].map(OsStr::new);
            let json = self.0.run(&top.join(root), &args, env.as_slice()).unwrap_or_default();
            let listed: Vec<Listed> = serde_json::from_str(&json).unwrap_or_default();
            loaded.extend(listed.into_iter().map(|config| config.path));
        }
        loaded
    }

    /// Trusts the present content of these files in `store`, and has `env` use that.
    pub fn trust(&self, store: &Path, files: impl Iterator<Item = PathBuf>, env: &mut Environment) {
        let mode = self.paranoid_mode();
        let variables = [(PARANOID, mode.as_ref()), (STORE, store.as_os_str())];
        for file in files {
            self.0.run(Path::new("/"), &["trust".as_ref(), file.as_ref()], &variables);
        }
        variables.into_iter().for_each(|(name, value)| env.set(name, value));
    }

    /// Only the part of the mode that concerns config, where mise has parts and the person has none on.
    fn paranoid_mode(&self) -> &'static str {
        let args = ["settings", "get", "paranoid"].map(OsStr::new);
        let ask = |env| self.0.run(Path::new("/"), &args, env);
        let is_off = ask(&[]).is_some_and(|said| matches!(said.trim(), "false" | "[]"));
        let only_config = [(PARANOID, OsStr::new("config"))];
        let has_parts = || ask(&only_config).is_some_and(|said| said.contains("config"));
        if is_off && has_parts() { "config" } else { "1" }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_place_of_a_config_file_leads_to_its_folder() {
        for (file, root) in [
            ("mise.toml", Some("")),
            ("web/.mise.test.local.toml", Some("web")),
            ("web/.config/mise.toml", Some("web")),
            ("web/.config/mise/config.toml", Some("web")),
            (".config/mise/conf.d/node.toml", Some("")),
            (".mise/config.local.toml", Some("")),
            ("web/.tool-versions", Some("web")),
            ("mise/Cargo.toml", None),
            ("mise.lock", None),
            ("promise.toml", None),
        ] {
            assert_eq!(root_of(file.as_ref()), root.map(Path::new), "{file}");
        }
    }
}
