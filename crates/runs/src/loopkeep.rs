//! What `lk doctor` tells somebody whose project loopkeep has used.

use baton_config::{Gate, was_used_by_loopkeep};
use baton_core::call::Level;
use baton_core::project::Project;
use baton_engine::check::{Outcome, good, warn};

/// Names the rules that stop less here than they did there. `None` in any other project.
pub(crate) fn check(project: &Project, gate: &Gate) -> Option<Outcome> {
    was_used_by_loopkeep(project).then_some(())?;
    let narrowed: Vec<_> = (gate.rules())
        .filter(|rule| rule.level >= Level::AskFirst && !rule.matcher.commands.is_empty())
        .map(|rule| format!("{} ({}, {})", rule.origin, rule.id, rule.level))
        .collect();
    if narrowed.is_empty() {
        return Some(good("it has used this project; no deny or ask rule has a `command`"));
    }
    Some(warn(
        format!(
            "`command` was a substring in loopkeep and is whole words here, so these rules may \
             stop less: {}",
            narrowed.join(", ")
        ),
        "`contains` in place of `command` restores that meaning",
    ))
}
