//! Reads a shell line into the steps that it would take, without running any of it.
//!
//! `parse` makes a tree, `script` walks it with every folder and variable value that is possible,
//! and `programs` knows what each command does with its arguments. Whatever can't be followed
//! becomes an unreadable step. The work is limited, so every input gets an answer.

mod access;
mod braces;
mod control;
mod expand;
mod mentions;
mod parse;
mod plain;
mod programs;
mod script;
mod state;
mod syntax;
#[cfg(test)]
mod tests;
mod tokens;
mod variables;
mod walker;

use std::path::Path;

use crate::paths::Resolver;
use crate::run::RunInfo;
use crate::step::{Step, StepKind};
pub(crate) use mentions::mentions;
pub(crate) use plain::{PlainWord, plain_commands};
use walker::Walker;

pub(crate) fn analyse(
    line: &str,
    cwd: &Path,
    run: &RunInfo,
    paths: &mut Resolver<'_>,
) -> Vec<Step> {
    let mut walk = Walker::new(cwd, run, paths);
    walk.line(line, &state::unknown());
    if walk.exhausted() {
        let why = "the line is too long or too deeply nested to read";
        walk.steps.push(Step::new(StepKind::Unreadable(why), tokens::tokens(line), Vec::new()));
    }
    let is_unknown = |step: &Step| {
        matches!(step.kind, StepKind::Unreadable(_))
            || step.accesses.iter().any(|file| file.access.changes() && file.path.is_none())
    };
    // What can't be followed may act on any path that the line names.
    if let Some(index) = walk.steps.iter().position(is_unknown) {
        let accesses = walk.mentions_in_code(line);
        walk.steps[index].accesses.extend(accesses);
    }
    if walk.partly_unknown {
        walk.steps.push(Step::new(StepKind::PartlyUnknown, Vec::new(), Vec::new()));
    }
    if walk.steps.is_empty() {
        walk.steps.push(Step::new(StepKind::Files, Vec::new(), Vec::new()));
    }
    walk.steps
}
