//! One of memprove's hooks in a JSON file of hooks, which has one shape for every engine.

use baton_core::failure::Failure;
use jsonc_parser::cst::{CstNode, CstObjectProp};
use serde_json::{Value, json};

use super::json::{self, Document};
use super::program::Program;

pub struct Hook {
    pub event: &'static str,
    /// What follows `memprove hook`.
    pub verb: &'static str,
    /// The entry's numeric settings.
    pub limits: &'static [(&'static str, u32)],
}

impl Hook {
    /// The `memprove` of each entry for this hook in one settings file.
    pub fn programs(&self, program: &Program, settings: &Value) -> Vec<Program> {
        let groups = json::items(&settings["hooks"][self.event]).iter();
        let commands = groups
            .flat_map(|group| json::items(&group["hooks"]))
            .filter_map(|hook| hook["command"].as_str());
        commands.filter_map(|command| program.in_hook(command, self.verb)).collect()
    }

    /// memprove's entries in one group of hooks, each with its `command` property.
    fn entries(&self, program: &Program, group: &CstNode) -> Vec<(CstNode, CstObjectProp)> {
        let ours = |entry: CstNode| {
            let command = Document::property(&entry.as_object()?, "command")?;
            program.in_hook(&json::string(&command.value()?)?, self.verb)?;
            Some((entry, command))
        };
        members(group).into_iter().filter_map(ours).collect()
    }

    pub fn add(&self, program: &Program, document: &Document) -> Result<(), Failure> {
        let command = program.hook_command(self.verb);
        let groups = document.list(&["hooks", self.event])?;
        let entries: Vec<_> =
            groups.elements().iter().flat_map(|group| self.entries(program, group)).collect();
        if entries.is_empty() {
            // With no matcher it also runs after a resume, a `/clear` and a compaction.
            let mut hook = json!({ "type": "command", "command": command });
            self.limits.iter().for_each(|&(name, limit)| hook[name] = limit.into());
            groups.append(json::input(&json!({ "hooks": [hook] })));
        }
        for (_, old) in entries {
            if old.value().and_then(|old| json::string(&old)).as_ref() != Some(&command) {
                old.set_value(command.as_str().into());
            }
        }
        Ok(())
    }

    pub fn remove(&self, program: &Program, document: &Document) {
        for group in document.elements(&["hooks", self.event]) {
            let entries = self.entries(program, &group);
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
