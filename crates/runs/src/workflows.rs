//! Starting a run from a workflow, and listing a project's workflows.

use std::path::PathBuf;

use baton_config::Setting;
use baton_config::workflow::{self, RunCompleted, StartPoint, Trigger, Workflow, WorkflowFile};
use baton_core::evidence::mask;
use baton_core::failure::{Context, Failure};
use baton_core::project::Project;
use baton_core::run::{self, Mode, Summary};
use baton_core::text;
use baton_ledger::Ledger;
use baton_ledger::firings::{Fired, Firing};
use jiff::Timestamp;
use jiff::tz::TimeZone;
use serde::Serialize;

use crate::{EngineRequest, NewRun, Origin, RunReader, Runs, TriggerEvent, verified_or_listed};

/// What `lk workflows --json` prints for each.
#[derive(Clone, Debug, Serialize)]
pub struct WorkflowInfo {
    pub name: String,
    pub file: PathBuf,
    pub description: Option<String>,
    pub trusted: bool,
    /// Why the file can't be used.
    pub error: Option<Failure>,
    pub warnings: Vec<String>,
    /// A short description of each trigger. Without any, the workflow only runs by hand.
    pub triggers: Vec<String>,
    pub mode: Option<Mode>,
    pub until: Option<String>,
    /// When its schedule fires next, provided that it is trusted and the daemon runs.
    pub next_firing: Option<Timestamp>,
    pub last_firing: Option<Firing>,
}

/// A workflow's runs, as its limits count them. Those started by hand count too.
pub struct WorkflowUsage {
    /// Those that have not ended, the oldest first.
    pub active: Vec<Summary>,
    /// How many were started since midnight UTC.
    today: u64,
}

impl WorkflowUsage {
    pub fn read(ledger: &Ledger, project: &Project, workflow: &str) -> Result<Self, Failure> {
        let now = Timestamp::now();
        let midnight =
            now.to_zoned_datetime(TimeZone::UTC).start_of_day().map_or(now, |t| t.timestamp());
        let mut rows = ledger.runs_since(&project.key, midnight)?;
        rows.retain(|row| row.summary.workflow.as_deref() == Some(workflow));
        let today = rows.iter().filter(|row| row.created >= midnight).count() as u64;
        let listed = rows.into_iter().map(|row| row.summary).filter(|run| !run.state.has_ended());
        let runs = listed.map(|run| verified_or_listed(ledger, run));
        Ok(Self { active: runs.filter(|run| !run.state.has_ended()).collect(), today })
    }

    /// Says why, if `daily_runs` leaves no room for another run.
    pub fn spent(&self, workflow: &Workflow) -> Option<String> {
        let limit = workflow.budget.daily_runs.filter(|limit| self.today >= *limit)?;
        Some(format!(
            "daily_runs is {limit}, and it has had {} today",
            text::count(self.today as usize, "run")
        ))
    }

    /// Says why, if `concurrency.max` leaves no room for another run.
    pub fn full(&self, workflow: &Workflow) -> Option<String> {
        let max = workflow.concurrency.max.filter(|max| self.active.len() as u64 >= *max)?;
        let oldest = self.active.first()?;
        Some(format!("concurrency.max is {max}, and {} is {}", oldest.id, oldest.state))
    }
}

/// The run that `trigger` asks of a workflow, after `depth` runs that each led to the next.
pub fn new_run(workflow: &Workflow, trigger: &TriggerEvent, depth: u32) -> NewRun {
    let Workflow { name, tags, until, check, engine, budget, from, pull_request, on_ask, .. } =
        workflow.clone();
    // The agent has to see what fired it.
    let origin = match trigger {
        TriggerEvent::Git { commit, .. } => Origin::Revision(commit.0.clone()),
        TriggerEvent::FileWatch { .. } => Origin::Dirty,
        _ if let Some(StartPoint::Revision(revision)) = from => Origin::Revision(revision),
        _ => Origin::Head,
    };
    NewRun {
        prompt: Some(workflow.prompt.expand(&trigger.fields(&trigger.to_json(), &name))),
        origin,
        pull_request,
        until,
        check,
        workflow: Some(run::Workflow { name, tags, depth }),
        mode: workflow.execution.mode.unwrap_or_default(),
        engine: EngineRequest { workflow: engine, ..EngineRequest::default() },
        budget: budget.per_run,
        on_ask,
        ..NewRun::default()
    }
}

impl Runs {
    /// What running one of this project's workflows by hand would start. Its limits only warn.
    pub fn workflow(&mut self, name: &str) -> Result<NewRun, Failure> {
        let project = self.here()?.project().clone();
        let WorkflowFile { name, trusted, workflow, .. } =
            workflow::find(&self.home, &project, name)?;
        let workflow = workflow?;
        if let Some(why) = workflow.block() {
            return Err(Failure::new(format!("the workflow {name} does not run: {why}")));
        }
        workflow.warnings().iter().for_each(|warning| self.frontend.warn(warning));
        let needs_trust = match &workflow.until {
            Some(check) => Some(format!("it would run `{}`", text::gist(&mask(check), 200))),
            None if let Setting::Set(engine) = workflow.engine.fallback => {
                Some(format!("its fallback would give your code to {engine}"))
            }
            None if workflow.pull_request.is_some() => {
                Some("it would push its work and open a pull request".to_owned())
            }
            None if workflow.tags.is_empty() => None,
            None => Some("its tags could relax your policy".to_owned()),
        };
        if let Some(why) = needs_trust.filter(|_| !trusted) {
            return Err(Failure::new(format!("the workflow {name} is not trusted, and {why}"))
                .hint("`lk trust` shows it and trusts it"));
        }
        let load = WorkflowUsage::read(&self.ledger, &project, &name)?;
        for limit in [load.spent(&workflow), load.full(&workflow)].into_iter().flatten() {
            self.frontend.warn(&format!("{limit}; a run by hand starts all the same"));
        }
        Ok(new_run(&workflow, &TriggerEvent::Manual, 0))
    }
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
        let (mut firings, failed) =
            (self.ledger.firings(&project.root, name, limit)?, "could not mask a firing");
        for Fired { trigger, outcome, .. } in firings.iter_mut().map(|firing| &mut firing.fired) {
            *trigger = self.secrets.masked(trigger).context(failed)?;
            *outcome = self.secrets.masked(outcome).context(failed)?;
        }
        Ok(firings)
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
        Ok(WorkflowInfo {
            description: usable.and_then(|workflow| workflow.description.clone()),
            triggers: triggers.iter().map(ToString::to_string).collect(),
            mode: usable.map(|workflow| workflow.execution.mode.unwrap_or_default()),
            until: usable
                .and_then(|workflow| workflow.until.as_deref())
                .map(|check| self.secrets.mask_command(check)),
            next_firing: triggers.iter().find_map(|entry| match &entry.trigger {
                Trigger::Schedule(schedule) => schedule.next_after(Timestamp::now()),
                _ => None,
            }),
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
