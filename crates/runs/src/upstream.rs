//! Starting from, and updating to, a branch of a remote.

use std::time::Duration;

use baton_core::failure::Failure;
use baton_core::ids::{CommitId, RunId};
use baton_core::text::{self, one_line, shell_word};
use baton_process::Limit;
use baton_workspace::{RemoteBranch, Workspace};

use crate::Runs;
use crate::origin::resolve;

/// How long a fetch may hold up a run that can do without it.
const FETCH_TIMEOUT: Duration = Duration::from_secs(2 * 60);
/// How long a fetch may take that only leads to a remark.
const LOOK_TIMEOUT: Duration = Duration::from_secs(10);

impl Runs {
    /// Resolves a revision. A remote's branch is fetched first, and a failure of that is a warning.
    pub(crate) fn resolve_fetched(
        &mut self,
        here: &Workspace,
        revision: &str,
    ) -> Result<CommitId, Failure> {
        if let Some(branch) = here.remote_branch(revision)? {
            let problem = match here.with_limit(Limit::timeout(FETCH_TIMEOUT)).fetch_branch(&branch)
            {
                Ok(Some(tip)) => return Ok(tip),
                Ok(None) => format!("{} has no branch {}", branch.remote, branch.branch),
                Err(error) => error.to_string(),
            };
            let name = one_line(revision);
            if here.resolve(revision)?.is_none() {
                return Err(Failure::new(format!("could not fetch {name}: {problem}")));
            }
            self.frontend.warn(&format!(
                "could not fetch {name}, so it is taken as it was last fetched: {problem}"
            ));
        }
        resolve(here, revision)
    }

    /// Says so if the local branch `name`, which is at `tip`, lacks commits of its upstream.
    pub(crate) fn warn_if_behind_upstream(
        &mut self,
        id: RunId,
        name: &str,
        tip: &CommitId,
        here: &Workspace,
    ) -> Result<(), Failure> {
        let Some(upstream) =
            here.has_branch(name)?.then(|| here.upstream(name)).transpose()?.flatten()
        else {
            return Ok(());
        };
        // What was last fetched can be ahead too.
        _ = here.with_limit(Limit::timeout(LOOK_TIMEOUT)).fetch_branch(&upstream);
        let Some(theirs) = here.last_fetched(&upstream)? else { return Ok(()) };
        let (ahead, RemoteBranch { remote, branch }) =
            (here.commits(tip, &theirs)?.len(), upstream);
        if ahead > 0 {
            let upstream = format!("{remote}/{branch}");
            self.frontend.warn(&format!(
                "{upstream} is {} ahead of {name}, and this merges only {name}; `lk update {id} --onto {}` merges those too",
                text::count(ahead, "commit"),
                shell_word(&upstream)
            ));
        }
        Ok(())
    }
}
