//! Finds what the next engine has to be told in a switch. No failure here holds the switch up.

use baton_core::failure::Failure;
use baton_core::ids::{CommitId, EngineId};
use baton_core::run::Run;
use baton_core::run::hand_over::{HandOverReport, budget};
use baton_core::run::notes::PersonsChanges;
use baton_workspace::Workspace;

use super::log::log;
use super::settings::Settings;

/// `saved` is the commit that holds the work.
pub fn report(
    next: EngineId,
    saved: Option<&CommitId>,
    settings: &Settings,
    run: &Run,
    workspace: &Workspace,
) -> HandOverReport {
    let kept = run.engines.idle[next].conversation.as_ref();
    let resumed = kept
        .filter(|kept| settings.installation(next).ok().is_none_or(|it| it.can_resume(kept.id)));
    let known = resumed.map_or(&run.work.base, |conversation| &conversation.seen);
    let changes = |(from, to): (&CommitId, &CommitId)| -> Result<_, Failure> {
        let (files, patch, _) = workspace.compare_trees(&from.0, &to.0, budget(run.spec.mode))?;
        let whole = Some(format!("git diff {} {}", from.short(), to.short()));
        Ok(PersonsChanges { files, patch, whole, ..PersonsChanges::default() })
    };
    HandOverReport {
        work: known.as_ref().zip(saved).and_then(|commits| changes(commits).map_err(log).ok()),
        is_conversation_lost: kept.is_some() && resumed.is_none(),
    }
}
