//! The rule that lets `memprove` run unasked and outside Codex's sandbox, which would keep it
//! from the ledger.

use std::path::PathBuf;

use baton_core::failure::Failure;
use serde_json::json;

use super::paths;
use crate::setup::edit::Edit;
use crate::setup::{Program, SetupTarget};

/// Ends memprove's line.
const MARKER: &str = "# Added by memprove hook install";

/// The commands of an agent's work. The others can change the set-up or the whole ledger.
const VERBS: [&str; 8] =
    ["pack", "resume", "begin", "run", "evidence", "checkpoint", "decide", "end"];

pub struct Rules<'a> {
    pub target: &'a SetupTarget,
    pub program: Program,
}

impl Edit for Rules<'_> {
    fn path(&self) -> PathBuf {
        paths::rules(self.target)
    }

    fn part(&self) -> &'static str {
        "the allow rule"
    }

    fn add(&self, text: &str) -> Result<String, Failure> {
        let mut programs = vec!["memprove", self.program.as_str()];
        programs.dedup();
        let pattern = json!([programs, VERBS]);
        let rule = format!("prefix_rule(pattern = {pattern}, decision = \"allow\")  {MARKER}");
        if text.lines().any(|line| line == rule) {
            return Ok(text.to_owned());
        }
        let rest = self.remove(text, None)?;
        let gap = if rest.is_empty() || rest.ends_with('\n') { "" } else { "\n" };
        Ok(format!("{rest}{gap}{rule}\n"))
    }

    fn remove(&self, text: &str, _: Option<&str>) -> Result<String, Failure> {
        Ok(text.split_inclusive('\n').filter(|line| !line.trim_end().ends_with(MARKER)).collect())
    }
}
