//! Starting a run from a workflow, and describing a project's workflows.

mod explain;
mod listing;
mod new_run;
mod usage;

pub use explain::WorkflowExplanation;
pub use listing::WorkflowInfo;
pub use usage::WorkflowUsage;
