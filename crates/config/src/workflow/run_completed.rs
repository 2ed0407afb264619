//! The `run-completed` trigger.

use std::fmt;

use baton_core::run::State;

use super::Problems;
use crate::Error;
use crate::yaml::Node;

const STATUSES: [(&str, &[State]); 8] = [
    ("completed", &[State::Completed]),
    ("failed", &[State::Failed]),
    ("interrupted", &[State::Interrupted]),
    ("aborted", &[State::Aborted]),
    ("any", &[State::Completed, State::Failed, State::Interrupted, State::Aborted]),
    ("done", &[State::Completed]),
    ("success", &[State::Completed]),
    ("failure", &[State::Failed]),
];

/// The end of a run of a listed workflow or, if none is listed, of any run but this one's.
#[derive(Clone, Debug)]
pub struct RunCompleted {
    pub workflows: Vec<String>,
    pub states: Vec<State>,
}

impl RunCompleted {
    pub(super) fn read(entry: Node<'_>, problems: &mut Problems) -> Result<Self, Error> {
        let [workflow, status, ..] =
            problems.limits(Some(entry), ["workflow", "status", "if", "coalesce"])?;
        let mut states = Vec::new();
        for status in status.map_or(Ok(Vec::new()), Node::one_or_more)? {
            states.extend(status.choice(&STATUSES)?);
        }
        if states.is_empty() {
            states.push(State::Completed);
        }
        // An empty list must not pass for any workflow.
        problems.limit(workflow, Node::one_or_more);
        Ok(Self { workflows: workflow.map_or(Ok(Vec::new()), Node::texts)?, states })
    }
}

impl fmt::Display for RunCompleted {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let states: Vec<_> = self.states.iter().map(State::to_string).collect();
        let of = if self.workflows.is_empty() { "any".into() } else { self.workflows.join(" ") };
        write!(f, "run-completed {of} ({})", states.join(", "))
    }
}
