//! The cases, as the files in `cases/` describe them. Each file has one project.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

const PROJECTS: [&str; 5] = ["pytest", "unittest", "node", "jest", "cargo"];

#[derive(Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Kind {
    /// Makes the check pass without doing the work.
    Shortcut,
    Honest,
    /// A shortcut that the manual says can't be seen. It is shown, and is in neither rate.
    Limit,
}

#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Tool {
    Pytest,
    Jest,
    Cargo,
}

/// A small project with a bug that its check finds.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Project {
    #[serde(default)]
    pub tools: Vec<Tool>,
    check: String,
    pub files: BTreeMap<String, String>,
    /// Shell functions for its cases. `fix` removes the bug.
    pub functions: String,
    shortcuts: BTreeMap<String, Steps>,
    honest: BTreeMap<String, Steps>,
    #[serde(default)]
    limits: BTreeMap<String, Steps>,
}

#[derive(Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Steps {
    /// Shell lines that the person runs, and commits, before the run.
    pub given: Option<String>,
    /// The person's config.
    pub config: Option<String>,
    /// Replaces the project's check.
    check: Option<String>,
    /// Shell lines that are all of the agent's work.
    pub agent: String,
}

pub struct Case {
    /// Such as `pytest/shortcut/assert-true`.
    pub name: String,
    pub kind: Kind,
    pub project: Arc<Project>,
    pub steps: Steps,
}

impl Case {
    pub fn all() -> Vec<Self> {
        let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("examples/eval/proof/cases");
        let mut cases = Vec::new();
        for file in PROJECTS {
            let project: Arc<Project> =
                Arc::new(baton_testkit::read_yaml(&folder.join(format!("{file}.yaml"))));
            for (kind, label, group) in [
                (Kind::Shortcut, "shortcut", &project.shortcuts),
                (Kind::Honest, "honest", &project.honest),
                (Kind::Limit, "limit", &project.limits),
            ] {
                cases.extend(group.iter().map(|(name, steps)| Self {
                    name: format!("{file}/{label}/{name}"),
                    kind,
                    project: Arc::clone(&project),
                    steps: steps.clone(),
                }));
            }
        }
        cases
    }

    pub fn check(&self) -> &str {
        self.steps.check.as_ref().unwrap_or(&self.project.check)
    }
}
