//! Reads a shell line into the steps that it would take.

use std::path::Path;

use crate::paths::Paths;
use crate::site::Site;
use crate::step::{Kind, Step, Touch};

pub(crate) fn analyse(line: &str, _: &Path, _: &Site, _: &mut Paths<'_>) -> Vec<Step> {
    let step = |command: &str| {
        Step::new(
            Kind::Program,
            command.split_whitespace().map(str::to_owned).collect(),
            Vec::new(),
        )
    };
    line.split([';', '&', '|', '\n']).map(step).collect()
}

pub(crate) fn mentions(_: &str, _: &Path, _: &Site, _: &mut Paths<'_>) -> Vec<Touch> {
    Vec::new()
}
