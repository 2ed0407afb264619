//! Starting a run from a workflow, and describing a project's workflows.

mod explain;
mod forge_cause;
mod forge_status;
mod listing;
mod new_run;
mod usage;

pub use explain::WorkflowExplanation;
pub use forge_cause::ForgeEventCause;
pub use forge_status::{ForgeStatus, forge_source};
pub use listing::WorkflowInfo;
pub use usage::WorkflowUsage;
