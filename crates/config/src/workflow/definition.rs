//! A parsed workflow.

use std::collections::BTreeSet;
use std::path::Path;

use baton_core::run::{CheckOptions, Mode, PullRequestOptions};

use super::outputs::CREATE_PULL_REQUEST;
use super::{Prompt, Trigger};
use crate::EngineOptions;

#[derive(Clone, Debug)]
pub struct Workflow {
    pub name: String,
    pub description: Option<String>,
    pub prompt: Prompt,
    /// The triggers that the daemon fires. Every workflow can also be run by hand.
    pub triggers: Vec<Trigger>,
    pub engine: EngineOptions,
    pub mode: Mode,
    /// `KEY=VALUE` limits that override the config's.
    pub budget: Vec<String>,
    pub daily_runs: Option<u64>,
    pub concurrency: Concurrency,
    pub tags: Vec<String>,
    pub until: Option<String>,
    pub check: CheckOptions,
    /// The revision that its runs start from, unless their trigger brings one.
    pub from: Option<String>,
    pub pull_request: Option<PullRequestOptions>,
    pub warnings: Vec<String>,
}

impl Workflow {
    /// Those of its triggers and outputs that an earlier release ignored. A person who trusted the
    /// file then did not agree to them.
    pub(crate) fn added_features(&self) -> impl Iterator<Item = &'static str> + use<> {
        self.pull_request.is_some().then_some(CREATE_PULL_REQUEST).into_iter()
    }

    /// Drops those of [`Self::added_features`] that are not among `trusted`.
    pub(crate) fn keep_features(&mut self, file: &Path, trusted: &BTreeSet<String>) {
        for feature in self.added_features().filter(|feature| !trusted.contains(*feature)) {
            self.warnings.push(format!(
                "{}: `{feature}` was ignored when you trusted this file, so it does nothing until \
                 you run `lk trust` again",
                file.display()
            ));
        }
        self.pull_request.take_if(|_| !trusted.contains(CREATE_PULL_REQUEST));
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Concurrency {
    /// The most runs at one time, or `None` for no limit.
    pub max: Option<u64>,
    pub on_limit: OnLimit,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum OnLimit {
    Queue,
    Skip,
    Replace,
}

pub(super) fn name_of(file: &Path) -> String {
    file.file_stem().unwrap_or_default().to_string_lossy().into_owned()
}
