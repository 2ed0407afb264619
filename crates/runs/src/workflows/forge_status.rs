//! Why a workflow's `on.github` does not fire, or not for all that it names.

use std::path::Path;

use baton_config::Config;
use baton_config::workflow::{GITHUB, Trigger, Workflow};
use baton_core::failure::Failure;
use baton_core::forge::ForgeKind;
use baton_core::project::Project;
use baton_ledger::firings::Source;
use baton_workspace::Workspace;
use serde::{Deserialize, Serialize};

use crate::{ForgeRemote, RunReader};

/// Gitea reports a job that was cancelled or timed out as a failure.
const GITEA_CONCLUSIONS: [&str; 3] = ["failure", "success", "skipped"];

/// The part of the trigger's mark that is for the person.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct ForgeStatus {
    /// What the daemon's last poll ran into.
    pub problems: Vec<String>,
}

/// All sets of filters of a workflow have one mark, so that an event fires it once.
pub fn forge_source(root: &Path, workflow: &str) -> Source {
    Source { project: root.to_owned(), workflow: workflow.to_owned(), trigger: GITHUB.to_owned() }
}

impl RunReader {
    /// It makes no request.
    pub(super) fn forge_warnings(
        &self,
        project: &Project,
        workflow: &Workflow,
    ) -> Result<Vec<String>, Failure> {
        let sets = workflow.triggers.iter().filter_map(|entry| match &entry.trigger {
            Trigger::Forge(set) => Some(set),
            _ => None,
        });
        let (sets, name): (Vec<_>, _) = (sets.collect(), &workflow.name);
        if sets.is_empty() {
            return Ok(Vec::new());
        }
        let checkout = Workspace::containing(&project.root)?;
        let remotes = match ForgeRemote::list(&checkout, Some("origin"), &self.env) {
            Ok(remotes) => remotes,
            Err(failure) => return Ok(vec![format!("{name} has no forge to poll: {failure}")]),
        };
        let status: ForgeStatus =
            self.ledger.mark(&forge_source(&project.root, name))?.unwrap_or_default();
        let problems = status.problems.iter().map(|problem| {
            format!("events wait for {name}, since the daemon's last poll failed: {problem}")
        });
        let configured = || Config::load(&self.home, project).ok()?.forge.kind;
        let is_gitea = remotes[0].fetches.kind().or_else(configured) == Some(ForgeKind::Gitea);
        // The default has a failure's other names too.
        let named =
            sets.iter().filter(|set| is_gitea && set.conclusions.iter().all(|it| it != "failure"));
        let lacking = named.flat_map(|set| &set.conclusions);
        let lacking =
            lacking.filter(|it| !GITEA_CONCLUSIONS.contains(&it.as_str())).map(|conclusion| {
                let known = GITEA_CONCLUSIONS.join(", ");
                format!("{name} never fires for `{conclusion}`: Gitea's conclusions are {known}")
            });
        Ok(problems.chain(lacking).collect())
    }
}
