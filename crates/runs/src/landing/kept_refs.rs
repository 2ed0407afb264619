//! Letting go of the refs that guarded the person's commits, once they hold nothing that is lost.

use std::collections::BTreeMap;
use std::path::Path;

use baton_core::ids::RunId;
use baton_core::run::Summary;
use baton_workspace::Workspace;

/// Goes through the projects of `runs`. One that has moved or can't be written keeps its refs.
pub(super) fn release(runs: &[Summary]) {
    let mut cleaned: BTreeMap<&Path, Vec<RunId>> = BTreeMap::new();
    for run in runs.iter().filter(|run| run.branch.is_some()) {
        let is_cleaned = run.state.has_ended() && !run.workdir.exists();
        cleaned.entry(&run.project).or_default().extend(is_cleaned.then_some(run.id));
    }
    for (project, cleaned) in cleaned {
        let _ = Workspace::containing(project).and_then(|it| it.release_kept_refs(&cleaned));
    }
}
