//! A project's workflows, and why one does not fire.

use std::path::PathBuf;

use baton_config::workflow::{self, RunCompleted, Switch, Trigger, Workflow, WorkflowFile};
use baton_core::failure::{Context, Failure};
use baton_core::project::Project;
use baton_core::run::Mode;
use baton_core::text;
use baton_ledger::firings::{Fired, Firing};
use jiff::Timestamp;
use serde::Serialize;

use crate::RunReader;

/// What `lk workflows --json` prints for each.
#[derive(Clone, Debug, Serialize)]
pub struct WorkflowInfo {
    pub name: String,
    pub file: PathBuf,
    pub description: Option<String>,
    pub trusted: bool,
    /// `false` after `lk disable`.
    pub enabled: bool,
    /// `true` after `lk pause --all`.
    pub paused: bool,
    /// The limit that can't be honoured, if one keeps it from running.
    pub blocked: Option<String>,
    /// Why each of its triggers that never fires does not. They are not among `triggers`.
    pub blocked_triggers: Vec<String>,
    /// Why the file can't be used.
    pub error: Option<Failure>,
    pub warnings: Vec<String>,
    /// A short description of each trigger. Without any, the workflow only runs by hand.
    pub triggers: Vec<String>,
    pub mode: Option<Mode>,
    pub until: Option<String>,
    /// When its schedule fires next, provided that nothing else keeps it from firing.
    pub next_firing: Option<Timestamp>,
    pub last_firing: Option<Firing>,
}

impl RunReader {
    /// A project's workflows, by name. Problems with their folder are added to `warnings`.
    pub fn workflows(
        &self,
        project: &Project,
        warnings: &mut Vec<String>,
    ) -> Result<Vec<WorkflowInfo>, Failure> {
        let all = workflow::list(&self.home, project, warnings)?;
        let names: Vec<_> = all.iter().map(|written| written.name.clone()).collect();
        all.into_iter().map(|written| self.listed(project, written, &names)).collect()
    }

    /// A workflow's latest firings, the newest first.
    pub fn firings(
        &self,
        project: &Project,
        name: &str,
        limit: u32,
    ) -> Result<Vec<Firing>, Failure> {
        let name = workflow::find(&self.home, project, name)?.name;
        self.masked_firings(project, &name, limit)
    }

    fn masked_firings(
        &self,
        project: &Project,
        name: &str,
        limit: u32,
    ) -> Result<Vec<Firing>, Failure> {
        let firings = self.ledger.firings(&project.root, name, limit)?;
        firings.into_iter().map(|firing| self.masked_firing(firing)).collect()
    }

    pub fn masked_firing(&self, mut firing: Firing) -> Result<Firing, Failure> {
        let (Fired { trigger, outcome, .. }, failed) =
            (&mut firing.fired, "could not mask a firing");
        *trigger = self.secrets.masked(trigger).context(failed)?;
        *outcome = self.secrets.masked(outcome).context(failed)?;
        Ok(firing)
    }

    fn listed(
        &self,
        project: &Project,
        written: WorkflowFile,
        names: &[String],
    ) -> Result<WorkflowInfo, Failure> {
        let WorkflowFile { name, file, trusted, workflow } = written;
        let workflow = workflow.map_err(Failure::from);
        let usable = workflow.as_ref().ok();
        let triggers = usable.map_or(&[][..], |workflow| &workflow.triggers);
        let mut warnings = usable.map(Workflow::warnings).unwrap_or_default();
        let idle = triggers.iter().filter_map(|it| why_never_fires(&it.trigger, project, names));
        warnings.extend(idle.map(|why| format!("{}: {why}", file.display())));
        warnings.extend(usable.map_or(Ok(Vec::new()), |it| self.forge_warnings(project, it))?);
        Ok(WorkflowInfo {
            description: usable.and_then(|workflow| workflow.description.clone()),
            triggers: triggers.iter().map(ToString::to_string).collect(),
            mode: usable.map(|workflow| workflow.execution.mode.unwrap_or_default()),
            until: usable
                .and_then(|workflow| workflow.until.as_deref())
                .map(|check| self.secrets.mask_command(check)),
            enabled: Switch::of(&self.home, &project.root, &name).is_on(),
            paused: !Switch::all(&self.home).is_on(),
            blocked: usable.and_then(Workflow::block),
            blocked_triggers: (usable.iter().flat_map(|workflow| &workflow.blocked_triggers))
                .map(|it| format!("{}: {}", it.kind, it.reason))
                .collect(),
            next_firing: triggers
                .iter()
                .filter_map(|entry| match &entry.trigger {
                    Trigger::Schedule(schedule) => schedule.next_after(Timestamp::now()),
                    _ => None,
                })
                .min(),
            last_firing: self.masked_firings(project, &name, 1)?.pop(),
            error: workflow.err(),
            name,
            file,
            trusted,
            warnings,
        })
    }
}

/// Why a trigger can never fire in this project, whose workflows are `names`.
fn why_never_fires(trigger: &Trigger, project: &Project, names: &[String]) -> Option<String> {
    match trigger {
        Trigger::Git(_) if !project.is_git() => {
            Some("a plain folder has no commits to fire for".to_owned())
        }
        Trigger::RunCompleted(RunCompleted { workflows, .. }) => workflows
            .iter()
            .find(|wanted| !names.iter().any(|name| name.eq_ignore_ascii_case(wanted)))
            .map(|missing| format!("there is no workflow `{}` to follow", text::gist(missing, 60))),
        _ => None,
    }
}
