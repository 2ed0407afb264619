//! The hooks, the server's approval and the allow rules, in `.claude/settings.local.json`.

use std::path::PathBuf;

use baton_core::failure::Failure;
use jsonc_parser::cst::{CstNode, CstObjectProp};
use serde_json::{Value, json};

use super::edit::Edit;
use super::json::{self, Document};
use super::{Program, Site, server};

pub const ALLOW: &[&str] = &["permissions", "allow"];
pub const APPROVED: &[&str] = &["enabledMcpjsonServers"];

pub struct Hook {
    pub event: &'static str,
    verb: &'static str,
}

pub const HOOKS: [Hook; 2] = [
    Hook { event: "SessionStart", verb: "session-start" },
    Hook { event: "SessionEnd", verb: "session-end" },
];

/// Over the 8 seconds that `session-start` allows itself. Left out, SessionEnd would get 1.5.
const TIMEOUT_SECONDS: u32 = 10;

impl Hook {
    /// The `memprove` of each entry for this hook in one settings file.
    pub fn programs(&self, site: &Site, settings: &Value) -> Vec<Program> {
        let groups = json::items(&settings["hooks"][self.event]).iter();
        let commands = groups
            .flat_map(|group| json::items(&group["hooks"]))
            .filter_map(|hook| hook["command"].as_str());
        commands.filter_map(|command| site.program.in_hook(command, self.verb)).collect()
    }

    /// The `command` property of each of them, with the entry that it is in.
    fn entries(&self, site: &Site, group: &CstNode) -> Vec<(CstNode, CstObjectProp)> {
        let ours = |entry: CstNode| {
            let command = Document::property(&entry.as_object()?, "command")?;
            site.program.in_hook(&json::string(&command.value()?)?, self.verb)?;
            Some((entry, command))
        };
        members(group).into_iter().filter_map(ours).collect()
    }

    fn add(&self, site: &Site, document: &Document) -> Result<(), Failure> {
        let command = site.program.hook_command(self.verb);
        let groups = document.list(&["hooks", self.event])?;
        let entries: Vec<_> =
            groups.elements().iter().flat_map(|group| self.entries(site, group)).collect();
        if entries.is_empty() {
            // With no matcher it also runs after a resume, a `/clear` and a compaction.
            let hook = json!({ "type": "command", "command": command, "timeout": TIMEOUT_SECONDS });
            groups.append(json::input(&json!({ "hooks": [hook] })));
        }
        for (_, old) in entries {
            if old.value().and_then(|old| json::string(&old)).as_ref() != Some(&command) {
                old.set_value(command.as_str().into());
            }
        }
        Ok(())
    }

    fn remove(&self, site: &Site, document: &Document) {
        for group in document.elements(&["hooks", self.event]) {
            let entries = self.entries(site, &group);
            if !entries.is_empty() && entries.len() == members(&group).len() {
                group.remove();
            } else {
                entries.into_iter().for_each(|(entry, _)| entry.remove());
            }
        }
    }
}

fn members(group: &CstNode) -> Vec<CstNode> {
    let list = group.as_object().and_then(|group| group.array_value("hooks"));
    list.map(|list| list.elements()).unwrap_or_default()
}

pub struct Settings<'a> {
    pub site: &'a Site,
    pub allow_tools: bool,
    /// Interactive Claude Code asks before it starts a server of `.mcp.json`.
    pub approve_server: bool,
}

impl Settings<'_> {
    /// The programs that an earlier install wrote into this file.
    fn installed(&self, document: &Document) -> Vec<Program> {
        let programs = HOOKS.iter().flat_map(|hook| hook.programs(self.site, &document.value));
        programs.filter(|program| program.path().is_absolute()).collect()
    }
}

impl Edit for Settings<'_> {
    fn path(&self) -> PathBuf {
        self.site.local_settings()
    }

    fn holds(&self) -> &'static str {
        "the hooks and permissions"
    }

    fn add(&self, text: &str) -> Result<String, Failure> {
        let (document, program) = (Document::open(&self.path(), text)?, &self.site.program);
        HOOKS.iter().try_for_each(|hook| hook.add(self.site, &document))?;
        if self.approve_server {
            document.include(APPROVED, server::NAME)?;
        }
        // The rule for a program that has moved follows it.
        for old in self.installed(&document).iter().filter(|old| *old != program) {
            if remove_strings(&document, ALLOW, |rule| rule == old.path_rule()) {
                document.include(ALLOW, &program.path_rule())?;
            }
        }
        if self.allow_tools {
            program.allow_rules().iter().try_for_each(|rule| document.include(ALLOW, rule))?;
        }
        Ok(document.text())
    }

    fn remove(&self, text: &str, original: Option<&str>) -> Result<String, Failure> {
        let document = Document::open(&self.path(), text)?;
        let installed = self.installed(&document);
        if installed.is_empty() && original.is_none() {
            return Ok(text.to_owned());
        }
        let original = json::parse(&self.path(), original.unwrap_or_default())?;
        for hook in &HOOKS {
            hook.remove(self.site, &document);
            document.prune(&["hooks", hook.event], &original);
        }
        let rules =
            installed.iter().chain([&self.site.program]).flat_map(Program::allow_rules).collect();
        for (keys, mut ours) in [(ALLOW, rules), (APPROVED, vec![server::NAME.to_owned()])] {
            ours.retain(|item| {
                json::strings(json::at(&original, keys)).all(|theirs| theirs != item)
            });
            if remove_strings(&document, keys, |item| ours.iter().any(|ours| ours == item)) {
                document.prune(keys, &original);
            }
        }
        Ok(document.text())
    }
}

/// Whether any was there.
fn remove_strings(document: &Document, keys: &[&str], unwanted: impl Fn(&str) -> bool) -> bool {
    let mut found = document.elements(keys);
    found.retain(|node| json::string(node).is_some_and(|text| unwanted(&text)));
    let any = !found.is_empty();
    found.into_iter().for_each(CstNode::remove);
    any
}
