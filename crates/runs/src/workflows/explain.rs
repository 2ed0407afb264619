//! One workflow as it was understood, for `lk trigger explain`.

use baton_config::workflow::{self, Coalesce, Concurrency, OnLimit, Workflow};
use baton_core::failure::Failure;
use baton_core::project::Project;
use baton_core::text;
use serde::Serialize;

use super::{WorkflowInfo, WorkflowUsage};
use crate::RunReader;

#[derive(Serialize)]
pub struct WorkflowExplanation {
    #[serde(flatten)]
    pub info: WorkflowInfo,
    /// What every firing is subject to.
    pub limits: Vec<String>,
    /// Why none of its triggers would start a run now.
    pub obstacles: Vec<String>,
}

impl RunReader {
    pub fn explain_workflow(
        &self,
        project: &Project,
        name: &str,
    ) -> Result<WorkflowExplanation, Failure> {
        let written = workflow::find(&self.home, project, name)?;
        let mut all = self.workflows(project, &mut Vec::new())?.into_iter();
        let info = all.find(|info| info.name == written.name);
        let mut info = info.ok_or_else(|| Failure::new("its file has just been removed"))?;
        let (workflow, name) = (written.workflow?, &written.name);
        // These have fields of their own here.
        let blocks = workflow.block_warnings();
        info.warnings.retain(|warning| !blocks.contains(warning));
        let usage = WorkflowUsage::read(&self.ledger, project, name)?;
        let obstacles = [
            info.blocked.clone(),
            (!info.trusted).then(|| "its file is not trusted as it is now: `lk trust`".into()),
            (!info.enabled).then(|| format!("it is disabled: `lk enable {name}`")),
            info.paused.then(|| "all triggers are paused: `lk resume --all`".into()),
            usage.spent(&workflow),
            usage.full(&workflow).filter(|_| workflow.concurrency.on_limit != OnLimit::Replace),
        ];
        Ok(WorkflowExplanation {
            limits: limits(&workflow),
            obstacles: obstacles.into_iter().flatten().collect(),
            info,
        })
    }
}

fn limits(workflow: &Workflow) -> Vec<String> {
    let (Concurrency { max, on_limit, window }, budget) = (workflow.concurrency, &workflow.budget);
    let one_more = match on_limit {
        OnLimit::Queue => "waits",
        OnLimit::Skip => "is skipped",
        OnLimit::Replace => "replaces the oldest",
    };
    let piled = workflow.triggers.iter().filter_map(|entry| {
        let which = if entry.coalesce? == Coalesce::All { "each" } else { "only the latest" };
        Some(format!("of the {} firings that pile up, {which} gets a run", entry.trigger.kind()))
    });
    let limits = [
        workflow.condition.as_ref().map(|condition| format!("only if {condition}")),
        (!workflow.tools.is_unlimited()).then(|| format!("only {}", workflow.tools)),
        workflow.execution.needs_confirmation.then(|| "each firing waits in the inbox".into()),
        max.map(|max| {
            format!("{} at a time; one more {one_more}", text::count(max as usize, "run"))
        }),
        window
            .map(|it| format!("remote events are gathered for {} after a run", text::duration(it))),
        budget.daily_runs.map(|limit| format!("{} a day", text::count(limit as usize, "run"))),
        budget.daily_tokens.map(|limit| format!("no new run after {limit} tokens in a day")),
        (!budget.per_run.is_empty()).then(|| format!("each run has {}", budget.per_run.join(", "))),
    ];
    limits.into_iter().flatten().chain(piled).collect()
}
