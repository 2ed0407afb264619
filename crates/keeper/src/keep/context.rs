//! All that never changes about a run while it has this keeper.

use baton_config::{Home, RunFiles};
use baton_core::run::Spec;
use baton_engine::{Engine, Programs};

pub struct RunContext {
    pub home: Home,
    pub files: RunFiles,
    pub spec: Spec,
    pub programs: Programs,
    pub engine: &'static dyn Engine,
}
