//! Breaks a tool call into steps.

use baton_core::call::{Action, ToolCall};

use crate::paths::{Resolver, normalize};
use crate::run::RunInfo;
use crate::step::{Access, FileAccess, Step, StepKind};
use crate::{shell, tool};

/// Returns the steps of a call. There is always at least one.
pub(crate) fn steps(call: &ToolCall, run: &RunInfo, paths: &mut Resolver<'_>) -> Vec<Step> {
    let cwd = run.workdir.join(&call.cwd);
    let (access, named) = match &call.action {
        Action::Shell { command } => return shell::analyse(command, &cwd, run, paths),
        Action::Other { input, .. } => {
            let accesses = match tool::may_write(&call.tool) {
                true => shell::mentions(input, &cwd, run, paths),
                false => Vec::new(),
            };
            return vec![Step::new(StepKind::Tool, Vec::new(), accesses)];
        }
        Action::Read { path } => (Access::Read, vec![path]),
        change => (Access::Write, change.changed_paths()),
    };
    let mut accesses = Vec::new();
    for path in named {
        let path =
            path.strip_prefix("~").map_or_else(|_| cwd.join(path), |rest| run.home.join(rest));
        // An engine may remove `link/..` as text before the kernel sees it, so both paths count.
        accesses.extend([&path, &normalize(&path)].map(|path| FileAccess::at(access, path, paths)));
    }
    accesses.dedup();
    vec![Step::new(StepKind::Files, Vec::new(), accesses)]
}
