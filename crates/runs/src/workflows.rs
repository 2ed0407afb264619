//! Starting a run from a workflow.
