//! A parsed workflow.

use std::path::Path;

use baton_core::run::{CheckOptions, Mode};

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
    pub warnings: Vec<String>,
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
