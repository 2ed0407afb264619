//! A parsed workflow.

use std::collections::BTreeSet;
use std::path::Path;

use baton_core::launch::MuxOptions;
use baton_core::run::{CheckOptions, OnAsk};
use baton_core::tool_limits::ToolLimits;

use super::{
    BlockedTrigger, Coalesce, Concurrency, Condition, Execution, Outputs, Problems, Prompt,
    TriggerEntry, WorkflowBudget,
};
use crate::{BranchTemplate, EngineOptions};

#[derive(Clone, Debug, Default)]
pub struct Workflow {
    pub name: String,
    pub description: Option<String>,
    pub prompt: Prompt,
    /// The triggers that the daemon fires. Every workflow can also be run by hand.
    pub triggers: Vec<TriggerEntry>,
    pub blocked_triggers: Vec<BlockedTrigger>,
    /// What every firing has to meet, besides its own trigger's condition.
    pub condition: Option<Condition>,
    pub engine: EngineOptions,
    pub execution: Execution,
    pub on_ask: OnAsk,
    pub budget: WorkflowBudget,
    pub concurrency: Concurrency,
    pub tags: Vec<String>,
    pub until: Option<String>,
    pub check: CheckOptions,
    pub from: Option<StartPoint>,
    pub branch_template: Option<BranchTemplate>,
    pub mux: MuxOptions,
    pub tools: ToolLimits,
    pub outputs: Outputs,
    pub problems: Problems,
}

/// What a workflow's runs start from, unless their trigger always brings its own start.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum StartPoint {
    Revision(String),
    /// The work that the event is about, such as that of the run which has ended.
    Trigger,
}

impl Workflow {
    /// Why no run of it may start, if it has a limit that can't be honoured.
    pub fn block(&self) -> Option<String> {
        (!self.problems.blocks.is_empty()).then(|| self.problems.blocks.join("; "))
    }

    pub fn warnings(&self) -> Vec<String> {
        [self.block_warnings(), self.problems.warnings.clone()].concat()
    }

    /// A line for each thing that keeps it or one of its triggers from firing.
    pub fn block_warnings(&self) -> Vec<String> {
        let blocks =
            self.problems.blocks.iter().map(|why| format!("{} does not run: {why}", self.name));
        let blocked = self.blocked_triggers.iter().map(|BlockedTrigger { kind, reason }| {
            format!("a `{kind}` trigger of {} does not fire: {reason}", self.name)
        });
        blocks.chain(blocked).collect()
    }

    /// The `coalesce` that its triggers of this kind have.
    pub fn coalesce(&self, kind: &str) -> Option<Coalesce> {
        self.triggers.iter().filter(|it| it.trigger.kind() == kind).find_map(|it| it.coalesce)
    }

    /// Those of its triggers and outputs that an earlier release ignored. A person who trusted the
    /// file then did not agree to them.
    pub(crate) fn added_features(&self) -> BTreeSet<&'static str> {
        let triggers = self.triggers.iter().filter_map(|entry| entry.trigger.added_feature());
        triggers.chain(self.outputs.names()).collect()
    }

    /// Drops those of [`Self::added_features`] that are not among `trusted`.
    pub(crate) fn keep_features(&mut self, file: &Path, trusted: &BTreeSet<String>) {
        for feature in self.added_features().into_iter().filter(|it| !trusted.contains(*it)) {
            self.problems.warnings.push(format!(
                "{}: `{feature}` was ignored when you trusted this file, so it does nothing until \
                 you run `lk trust` again",
                file.display()
            ));
        }
        self.triggers.retain(|it| it.trigger.added_feature().is_none_or(|it| trusted.contains(it)));
        self.outputs.retain(|name| trusted.contains(name));
    }
}

pub(super) fn name_of(file: &Path) -> String {
    file.file_stem().unwrap_or_default().to_string_lossy().into_owned()
}
