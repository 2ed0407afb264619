//! Follows `npm test` and its like into the scripts of a `package.json`.

use std::collections::BTreeMap;

use super::walker::{Place, Walker, operands, option_values};
use crate::glob;
use crate::paths::{ancestors, is_in, join, name, parent};
use crate::tree::Files;

const FOLDER_OPTIONS: &str = "--prefix --cwd --dir -C";
const WORKSPACE_OPTIONS: &str = "--workspace -w --filter -F";

impl Walker<'_> {
    pub fn package_manager(&mut self, program: &str, args: &[String], place: &Place) {
        let own_args = args.split(|arg| arg == "--").next().unwrap_or_default();
        let mut place = place.clone();
        if let Some(word) = option_values(own_args, FOLDER_OPTIONS).first() {
            place.folder = self.enter(word, &place).unwrap_or_default();
        }
        let mut words = operands(own_args, &format!("{FOLDER_OPTIONS} {WORKSPACE_OPTIONS}"));
        let is_for_workspaces = is_in(program, "turbo lerna")
            || own_args.iter().any(|arg| {
                pattern!(r"^(--workspaces?|-ws?|-r|--recursive|--filter|-F|workspaces?)(=|$)")
                    .is_match(arg)
            });
        if words.first() == Some(&"workspace") {
            words.drain(..words.len().min(2));
        }
        words.retain(|word| !is_in(word, "run run-script workspaces foreach"));
        if !is_in(program, "npm-run-all run-s run-p turbo") {
            words.truncate(1);
        }
        let is_manifest =
            |path: &&str| name(path) == "package.json" && !path.contains("node_modules/");
        let manifests: Vec<String> = if is_for_workspaces {
            self.person.under(&place.folder).filter(is_manifest).map(str::to_owned).collect()
        } else {
            let own = join(&place.folder, "package.json").unwrap_or_default();
            let nearest = ancestors(&own)
                .chain([""])
                .filter_map(|folder| join(folder, "package.json"))
                .find(|path| self.person.has(path));
            vec![nearest.unwrap_or(own)]
        };
        for word in words {
            if is_in(word, "ci install i") {
                self.make_folder("node_modules", &place);
                continue;
            }
            let script = if is_in(word, "t tst") { "test" } else { word };
            let found =
                manifests.iter().filter(|path| self.package_script(path, script, &place)).count();
            if found == 0 {
                // Yarn and pnpm also run installed programs by name.
                let at = args.iter().position(|arg| arg == word).unwrap_or_default();
                if program == "npm" || word == program {
                    self.reach.runs_unknown = true
                } else {
                    self.command(&args[at..], &mut place)
                }
            }
        }
    }

    /// Follows the scripts that match a name or pattern, and says whether either side has one.
    fn package_script(&mut self, manifest: &str, wanted: &str, place: &Place) -> bool {
        let Ok(wanted) = glob::exact(wanted) else { return false };
        let mut scripts = scripts(self.person, manifest);
        // `npm init` writes a script that only says that there is none.
        scripts.retain(|_, text| !text.contains("no test specified"));
        let names: Vec<_> = scripts.keys().filter(|name| wanted.is_match(name)).collect();
        if names.is_empty() {
            let is_new = self::scripts(self.run, manifest).keys().any(|name| wanted.is_match(name));
            self.reach.runs_new_script |= is_new;
            return is_new;
        }
        self.reach.named.insert(manifest.to_owned());
        for name in names
            .iter()
            .flat_map(|name| [format!("pre{name}"), name.to_string(), format!("post{name}")])
        {
            let is_first_visit = self
                .reach
                .package_scripts
                .entry(manifest.to_owned())
                .or_default()
                .insert(name.clone());
            if let Some(text) = scripts.get(&name).filter(|_| is_first_visit) {
                let (folder, script) = (parent(manifest).to_owned(), manifest.to_owned());
                self.script(text, &mut Place { folder, script, ..place.clone() });
            }
        }
        true
    }
}

fn scripts(files: &Files, manifest: &str) -> BTreeMap<String, String> {
    let parsed =
        files.text(manifest).and_then(|text| serde_json::from_str::<serde_json::Value>(&text).ok());
    let entries = parsed.iter().filter_map(|manifest| manifest["scripts"].as_object()).flatten();
    entries.filter_map(|(name, text)| Some((name.clone(), text.as_str()?.to_owned()))).collect()
}
