//! The person's own hooks, and what they could do behind the gate where the guard can't see them.

use std::fs;
use std::path::{Path, PathBuf};

use super::files::{entries, files_in};
use super::managed;

#[derive(Default)]
pub(super) struct OtherHooks {
    /// The files that may hold some. Empty until the engine has shown that it runs such hooks.
    files: Vec<PathBuf>,
    /// The skills, commands and subagents that declare hooks, each with its front matter.
    declared: Vec<(PathBuf, String)>,
    /// A hook that is in none of the files has answered a dialog.
    pub answered_dialog: bool,
}

impl OtherHooks {
    /// Those of these project folders and of the person's `config` folder, before any engine runs.
    pub fn of(folders: impl Iterator<Item = PathBuf>, config: &Path) -> Self {
        let mut hooks = Self::default();
        let folders: Vec<PathBuf> = folders.collect();
        folders.iter().for_each(|folder| hooks.add_project(folder));
        hooks.add_personal(config, folders.iter().map(PathBuf::as_path));
        hooks
    }

    pub fn locate(&mut self, workdir: &Path, transcript: &Path) {
        if !self.files.is_empty() {
            return;
        }
        // A linked worktree also gets the local settings of its main checkout.
        let top = workdir.ancestors().find(|it| it.join(".git").exists()).unwrap_or(workdir);
        let link = fs::read_to_string(top.join(".git")).unwrap_or_default();
        let git_dir = link.trim_end().strip_prefix("gitdir: ").map(|path| top.join(path));
        let checkout = git_dir.as_deref().and_then(|git_dir| git_dir.ancestors().nth(3));
        self.files.extend(checkout.map(|top| top.join(".claude/settings.local.json")));
        self.add_project(workdir);
        if let Some(config) = transcript.ancestors().nth(3) {
            self.add_personal(config, workdir.ancestors().take_while(|it| it.starts_with(top)));
        }
    }

    fn add_project(&mut self, folder: &Path) {
        let names = [".claude/settings.json", ".claude/settings.local.json"];
        self.files.extend(names.map(|name| folder.join(name)));
    }

    /// Also reads the skills, commands and subagents of the `projects` folders.
    fn add_personal<'a>(&mut self, config: &Path, projects: impl Iterator<Item = &'a Path>) {
        self.files.push(config.join("settings.json"));
        self.files.extend(managed::files(config));
        // Installed plugins are kept by marketplace, name and version.
        let plugins = entries(&config.join("plugins/cache"))
            .flat_map(|marketplace| entries(&marketplace))
            .flat_map(|plugin| entries(&plugin));
        let mut owners: Vec<PathBuf> = plugins.collect();
        let names = ["hooks/hooks.json", ".claude-plugin/plugin.json"];
        self.files.extend(owners.iter().flat_map(|plugin| names.map(|name| plugin.join(name))));

        owners.extend(projects.map(|folder| folder.join(".claude")).chain([config.to_owned()]));
        let skills = owners.iter().flat_map(|owner| entries(&owner.join("skills")));
        let others = owners.iter().flat_map(|it| ["commands", "agents"].map(|name| it.join(name)));
        let others = others.flat_map(|folder| entries(&folder).chain([folder]));
        let pages = others.flat_map(|folder| files_in(&folder, "md"));
        let pages = pages.chain(skills.map(|skill| skill.join("SKILL.md")));
        self.declared = pages.filter_map(with_hooks).collect();
    }

    /// Names a hook that could answer a dialog.
    pub fn on_dialogs(&self) -> Option<String> {
        let unlisted = || "a PermissionRequest hook that has already answered one dialog".into();
        self.on("PermissionRequest").or_else(|| self.answered_dialog.then(unlisted))
    }

    /// Names a hook that could rewrite a call that is about to be made.
    pub fn on_calls(&self) -> Option<String> {
        self.on("PreToolUse")
    }

    fn on(&self, event: &str) -> Option<String> {
        let key = format!("\"{event}\"");
        let has_key = |text: Vec<u8>| String::from_utf8_lossy(&text).contains(&key);
        let declared = || self.declared.iter().find(|(_, matter)| matter.contains(event));
        let file = self.files.iter().find(|file| fs::read(file).is_ok_and(has_key));
        let file = file.or_else(|| declared().map(|(page, _)| page))?;
        Some(format!("the {event} hook in {}", file.display()))
    }
}

/// The page with its front matter, if that declares hooks.
fn with_hooks(page: PathBuf) -> Option<(PathBuf, String)> {
    let text = fs::read_to_string(&page).ok()?;
    let (matter, _) =
        text.trim_start_matches('\u{feff}').strip_prefix("---")?.split_once("\n---")?;
    matter.contains("hooks").then(|| (page, matter.to_owned()))
}
