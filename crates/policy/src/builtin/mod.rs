//! The built-in rules: ordinary work in the workdir is approved, and anything beyond it asks first.

mod command;
mod everyday;
mod http;
mod queries;
mod risky;
mod row;
mod rule;
mod runners;
mod table;
mod tasks;
#[cfg(test)]
mod tests;
mod verbs;

use std::path::Path;

use baton_core::call::{Level, ToolName};
use baton_core::run::SafeOutputKind;

use crate::finding::{Basis, Finding};
use crate::run::RunInfo;
use crate::step::{Access, FileAccess, Step, StepKind};
use crate::tool;
use crate::words::{UNKNOWN, in_list};
use rule::{BuiltInRule, GIT_LINK, SHARED_GIT, UNREADABLE, approve, ask};

const WORK: BuiltInRule = approve("builtin:work", "ordinary work in the workdir");
const BOOKKEEPING: BuiltInRule =
    approve("builtin:bookkeeping", "it changes no file and runs no command");
const SAFE_OUTPUT: BuiltInRule =
    approve("builtin:safe-output", "a trusted workflow lists it under safe-outputs");
const NOTES: BuiltInRule = approve("builtin:notes", "the engine's own memory or plans");
const OUTSIDE: BuiltInRule =
    ask("builtin:outside", "it writes or removes outside the workdir and the temporary folders");
const ALL_TEMPORARY: BuiltInRule =
    ask("builtin:outside", "it removes temporary files that other programs may be using");
const ANYWHERE: BuiltInRule =
    ask("builtin:unknown-path", "it writes or removes at a path that is only known when it runs");
const MCP: BuiltInRule =
    ask("builtin:mcp", "it is a tool of an MCP server that Baton does not know");

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum BuiltInAnswer {
    Rule(BuiltInRule),
    /// No built-in rule matches, so the default level applies.
    Default,
    /// The call's other parts decide its level, so only a written rule adds a finding.
    NoOpinion,
}

/// Returns the built-in answer for a whole step, or for one of its file accesses.
pub(crate) fn answer(
    tool: &ToolName,
    step: &Step,
    file: Option<&FileAccess>,
    run: &RunInfo,
) -> BuiltInAnswer {
    if let Some(file) = file {
        return match (file.access, &file.path) {
            (Access::Mention, _) => BuiltInAnswer::NoOpinion,
            (access, Some(resolved)) if changes_git_link(step, access, &resolved.real, run) => {
                BuiltInAnswer::Rule(GIT_LINK)
            }
            (access, Some(resolved)) if clears_temporary(step, access, &resolved.real, run) => {
                BuiltInAnswer::Rule(ALL_TEMPORARY)
            }
            (_, Some(resolved)) if run.is_work_area(&resolved.real) => BuiltInAnswer::Rule(WORK),
            (Access::Read, _) => BuiltInAnswer::Default,
            (access, Some(resolved)) if keeps_note(step, access, &resolved.real, run) => {
                BuiltInAnswer::Rule(NOTES)
            }
            (_, Some(_)) => BuiltInAnswer::Rule(OUTSIDE),
            (_, None) => BuiltInAnswer::Rule(ANYWHERE),
        };
    }
    match step.kind {
        StepKind::Tool if tool::is_bookkeeping(tool, &run.tools) => {
            BuiltInAnswer::Rule(BOOKKEEPING)
        }
        StepKind::Tool if SafeOutputKind::NAMES.contains(&&*tool.0) => {
            BuiltInAnswer::Rule(SAFE_OUTPUT)
        }
        StepKind::Tool if tool::is_third_party_mcp(tool) => BuiltInAnswer::Rule(MCP),
        StepKind::Files if step.accesses.iter().all(|file| file.access == Access::Mention) => {
            BuiltInAnswer::Rule(WORK)
        }
        StepKind::Files | StepKind::Redirection | StepKind::PartlyUnknown => {
            BuiltInAnswer::NoOpinion
        }
        StepKind::Wrapper { own } => risky::wrapper_rule(&step.words[..own])
            .map_or(BuiltInAnswer::NoOpinion, BuiltInAnswer::Rule),
        StepKind::Program => risky::rule(&step.words, step.is_script)
            .filter(|rule| rule.id != SHARED_GIT || !step.is_own_git_state)
            .or_else(|| everyday::is_approved(&step.words).then_some(WORK))
            .map_or(BuiltInAnswer::Default, BuiltInAnswer::Rule),
        StepKind::Tool | StepKind::Code | StepKind::Unreadable(_) => BuiltInAnswer::Default,
    }
}

/// Other programs, as in `cp *.log /tmp` and `git restore .`, only replace some of what is there.
fn removes(step: &Step, access: Access) -> bool {
    matches!(access, Access::Remove | Access::WriteTree)
        && step.words.first().is_some_and(|program| in_list(program, "rm rimraf trash find"))
}

/// Whether an access writes in a folder of the engine's notes, or removes one note that it names.
/// The person's other conversations keep theirs there too.
fn keeps_note(step: &Step, access: Access, path: &Path, run: &RunInfo) -> bool {
    let is_named = || {
        let is_wild = |word: &String| word.contains(['*', '?', '[', UNKNOWN]);
        step.accesses.iter().filter(|file| file.access == Access::Remove).count() == 1
            && !step.words.iter().any(is_wild)
            && !path.to_string_lossy().contains(['*', '?', '[', '…'])
    };
    run.engine_folders.notes.iter().any(|folder| match access {
        Access::Remove | Access::WriteTree => {
            path != folder && path.starts_with(folder) && (!removes(step, access) || is_named())
        }
        // A link in the folder's place would decide what the next engine may write.
        _ if path == folder => step.words.first().is_none_or(|program| program != "ln"),
        _ => path.starts_with(folder),
    })
}

fn changes_git_link(step: &Step, access: Access, path: &Path, run: &RunInfo) -> bool {
    let removes_workdir = path == run.workdir && removes(step, access);
    run.git_dir.is_some()
        && (removes_workdir || access.changes() && path.starts_with(run.workdir.join(".git")))
}

/// Whether a step removes a temporary folder, or files in it whatever their names start with.
fn clears_temporary(step: &Step, access: Access, path: &Path, run: &RunInfo) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    let is_any_name = name.trim_start_matches('.').starts_with(['*', '?', '[', '…']);
    let folder = if is_any_name { path.parent().unwrap_or(path) } else { path };
    removes(step, access)
        && folder != run.workdir
        && run.temporary.iter().any(|temporary| temporary == folder)
}

/// Returns the findings for a step that can't be fully analysed. No rule overrides them.
pub(crate) fn unreadable_findings(step: &Step) -> Vec<Finding> {
    let (level, reason) = match step.kind {
        StepKind::Code => (Level::Notify, "the gate does not read code in other languages"),
        StepKind::PartlyUnknown => (Level::Notify, "part of it is only known when it runs"),
        StepKind::Unreadable(why) => (Level::AskFirst, why),
        _ => return Vec::new(),
    };
    let mut findings =
        vec![Finding::new(step.subject(), level, UNREADABLE, reason, Basis::BuiltIn)];
    for rule in risky::rules_within(&step.words) {
        let reason = could_apply(Some(rule.reason));
        findings.push(Finding::new(step.subject(), rule.level, rule.id, &reason, Basis::Possible));
    }
    findings
}

pub(crate) fn could_apply(reason: Option<&str>) -> String {
    let caveat = "the gate can't read all of this call, and the rule could apply";
    reason.map_or(caveat.to_owned(), |reason| format!("{caveat}: {reason}"))
}
