//! The hooks, the server's approval and the allow rules, in `.claude/settings.local.json`.

use std::path::PathBuf;

use baton_core::failure::Failure;
use baton_core::text::shell_word;
use jsonc_parser::cst::{CstNode, CstObjectProp};
use serde_json::{Value, json};

use super::json::{self, Document};
use super::{paths, server};
use crate::setup::edit::Edit;
use crate::setup::{Program, SetupTarget, file, git};

pub const ALLOW: &[&str] = &["permissions", "allow"];
pub const APPROVED: &[&str] = &["enabledMcpjsonServers"];

pub fn allow_rules(program: &Program) -> [String; 3] {
    ["mcp__memprove".to_owned(), "Bash(memprove run:*)".to_owned(), path_rule(program)]
}

/// The rule for a call by path. Claude Code matches a bare path however the agent quotes it, except
/// one with a space.
fn path_rule(program: &Program) -> String {
    let path = program.as_str();
    format!(
        "Bash({} run:*)",
        if path.contains(char::is_whitespace) { shell_word(path) } else { path.into() }
    )
}

pub fn require_untracked(target: &SetupTarget) -> Result<(), Failure> {
    let settings = paths::local_settings(target);
    if !git::is_tracked(target, &settings)? {
        return Ok(());
    }
    let name = target.show(&file::target(&settings));
    let problem = format!(
        "git tracks {name}, which holds one machine's paths; Claude Code ignores the allow rules of a tracked file"
    );
    Err(Failure::new(problem)
        .hint(format!("run `git rm --cached {}`, then `memprove hook install`", shell_word(&name))))
}

pub struct Hook {
    pub event: &'static str,
    verb: &'static str,
}

pub const HOOKS: [Hook; 2] = [
    Hook { event: "SessionStart", verb: "session-start" },
    Hook { event: "SessionEnd", verb: "session-end" },
];

/// The hooks' timeout: over the 8 seconds that `session-start` allows itself.
/// Without it, SessionEnd would get 1.5.
const TIMEOUT_SECONDS: u32 = 10;

impl Hook {
    /// The `memprove` of each entry for this hook in one settings file.
    pub fn programs(&self, target: &SetupTarget, settings: &Value) -> Vec<Program> {
        let groups = json::items(&settings["hooks"][self.event]).iter();
        let commands = groups
            .flat_map(|group| json::items(&group["hooks"]))
            .filter_map(|hook| hook["command"].as_str());
        commands.filter_map(|command| target.program.in_hook(command, self.verb)).collect()
    }

    /// memprove's entries in one group of hooks, each with its `command` property.
    fn entries(&self, target: &SetupTarget, group: &CstNode) -> Vec<(CstNode, CstObjectProp)> {
        let ours = |entry: CstNode| {
            let command = Document::property(&entry.as_object()?, "command")?;
            target.program.in_hook(&json::string(&command.value()?)?, self.verb)?;
            Some((entry, command))
        };
        members(group).into_iter().filter_map(ours).collect()
    }

    fn add(&self, target: &SetupTarget, document: &Document) -> Result<(), Failure> {
        let command = target.program.hook_command(self.verb);
        let groups = document.list(&["hooks", self.event])?;
        let entries: Vec<_> =
            groups.elements().iter().flat_map(|group| self.entries(target, group)).collect();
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

    fn remove(&self, target: &SetupTarget, document: &Document) {
        for group in document.elements(&["hooks", self.event]) {
            let entries = self.entries(target, &group);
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
    pub target: &'a SetupTarget,
    pub allow_tools: bool,
    /// Interactive Claude Code asks before it starts a server of `.mcp.json`.
    pub approve_server: bool,
}

impl Settings<'_> {
    /// The programs that an earlier install wrote into this file.
    fn installed(&self, document: &Document) -> Vec<Program> {
        let programs = HOOKS.iter().flat_map(|hook| hook.programs(self.target, &document.value));
        programs.filter(|program| program.path().is_absolute()).collect()
    }
}

impl Edit for Settings<'_> {
    fn path(&self) -> PathBuf {
        paths::local_settings(self.target)
    }

    fn part(&self) -> &'static str {
        "the hooks and permissions"
    }

    fn add(&self, text: &str) -> Result<String, Failure> {
        let (document, program) = (Document::open(&self.path(), text)?, &self.target.program);
        HOOKS.iter().try_for_each(|hook| hook.add(self.target, &document))?;
        if self.approve_server {
            document.include(APPROVED, server::NAME)?;
        }
        // The rule for a program that has moved follows it.
        for old in self.installed(&document).iter().filter(|old| *old != program) {
            if remove_strings(&document, ALLOW, |rule| rule == path_rule(old)) {
                document.include(ALLOW, &path_rule(program))?;
            }
        }
        if self.allow_tools {
            allow_rules(program).iter().try_for_each(|rule| document.include(ALLOW, rule))?;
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
            hook.remove(self.target, &document);
            document.prune(&["hooks", hook.event], &original);
        }
        let rules = installed.iter().chain([&self.target.program]).flat_map(allow_rules).collect();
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

/// Removes the unwanted strings from a list, and returns whether there were any.
fn remove_strings(document: &Document, keys: &[&str], unwanted: impl Fn(&str) -> bool) -> bool {
    let mut found = document.elements(keys);
    found.retain(|node| json::string(node).is_some_and(|text| unwanted(&text)));
    let any = !found.is_empty();
    found.into_iter().for_each(CstNode::remove);
    any
}
