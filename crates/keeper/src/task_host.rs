//! What the Task operations need to know of this machine's keepers.

use baton_config::Home;
use baton_core::evidence::Secrets;
use baton_core::ids::{SessionId, StreamId};
use baton_ledger::{Ledger, RunFilter, RunLog};
use baton_tasks::Host;

use crate::control::has_keeper;

pub fn task_host(home: &Home, secrets: Secrets) -> Host {
    let home = home.clone();
    let supervised = move |task| supervised_sessions(&home, task).unwrap_or_default();
    Host { secrets, supervised: Some(Box::new(supervised)) }
}

/// `None` if this machine has no ledger that can be read, and so shows no sign of life.
fn supervised_sessions(home: &Home, task: StreamId) -> Option<Vec<SessionId>> {
    let ledger = home.ledger().exists().then(|| Ledger::open(&home.ledger()))?.ok()?;
    let listed = ledger.runs(RunFilter::NeedsKeeper, None).ok()?.into_iter().map(|row| row.summary);
    let alive = listed
        .filter(|run| run.task_id.is_none_or(|its| its == task) && has_keeper(&home.run(run.id)));
    Some(alive.filter_map(|run| RunLog::read(&ledger, run.id).ok()?.outbox.session).collect())
}
