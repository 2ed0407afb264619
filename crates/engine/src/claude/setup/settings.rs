//! The hooks, the server's approval and the allow rules, in `.claude/settings.local.json`.

use std::path::PathBuf;

use baton_core::failure::Failure;
use baton_core::text::shell_word;
use jsonc_parser::cst::CstNode;

use super::{paths, server};
use crate::setup::edit::Edit;
use crate::setup::hook::Hook;
use crate::setup::json::{self, Document};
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

pub const HOOKS: [Hook; 2] = [
    Hook { event: "SessionStart", verb: "session-start", limits: &[("timeout", TIMEOUT_SECONDS)] },
    Hook { event: "SessionEnd", verb: "session-end", limits: &[("timeout", TIMEOUT_SECONDS)] },
];

/// The hooks' timeout: over the 8 seconds that `session-start` allows itself.
/// Without it, SessionEnd would get 1.5.
const TIMEOUT_SECONDS: u32 = 10;

pub struct Settings<'a> {
    pub target: &'a SetupTarget,
    pub allow_tools: bool,
    /// Interactive Claude Code asks before it starts a server of `.mcp.json`.
    pub approve_server: bool,
}

impl Settings<'_> {
    /// The programs that an earlier install wrote into this file.
    fn installed(&self, document: &Document) -> Vec<Program> {
        let programs =
            HOOKS.iter().flat_map(|hook| hook.programs(&self.target.program, &document.value));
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
        HOOKS.iter().try_for_each(|hook| hook.add(program, &document))?;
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
            hook.remove(&self.target.program, &document);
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
