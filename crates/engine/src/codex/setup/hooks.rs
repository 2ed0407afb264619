//! The hooks, in `.codex/hooks.json`.

use std::path::PathBuf;

use baton_core::failure::Failure;

use super::paths;
use crate::setup::edit::Edit;
use crate::setup::hook::Hook;
use crate::setup::json::{self, Document};
use crate::setup::{Program, SetupTarget};

pub const HOOKS: [Hook; 2] = [
    Hook {
        event: "SessionStart",
        verb: "session-start --client codex",
        // The Pack keeps to its own budget.
        limits: &[("timeout", 10), ("additionalContextLimit", 0)],
    },
    // Codex gives this one no longer.
    Hook { event: "SessionEnd", verb: "session-end --client codex", limits: &[("timeout", 3)] },
];

pub struct Hooks<'a> {
    pub target: &'a SetupTarget,
    pub program: Program,
}

impl Edit for Hooks<'_> {
    fn path(&self) -> PathBuf {
        paths::hooks(self.target)
    }

    fn part(&self) -> &'static str {
        "the hooks"
    }

    fn add(&self, text: &str) -> Result<String, Failure> {
        let document = Document::open(&self.path(), text)?;
        HOOKS.iter().try_for_each(|hook| hook.add(&self.program, &document))?;
        Ok(document.text())
    }

    fn remove(&self, text: &str, original: Option<&str>) -> Result<String, Failure> {
        let document = Document::open(&self.path(), text)?;
        if HOOKS.iter().all(|hook| hook.programs(&self.program, &document.value).is_empty()) {
            return Ok(text.to_owned());
        }
        let original = json::parse(&self.path(), original.unwrap_or_default())?;
        for hook in &HOOKS {
            hook.remove(&self.program, &document);
            document.prune(&["hooks", hook.event], &original);
        }
        Ok(document.text())
    }
}
