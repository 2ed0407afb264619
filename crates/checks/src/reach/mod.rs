//! Follows a command line through the scripts and targets that it runs, without running any.
//!
//! `walker` holds what has been found, `commands` reads one command, and `scripts`, `packages` and
//! `targets` follow it into a script file, a `package.json` or a Makefile.

mod commands;
mod packages;
mod scripts;
mod targets;
mod walker;

use crate::tree::Files;
pub use walker::Reach;
use walker::{Place, Walker};

/// Follows `line` in the person's files. The run's only show what the run was to make.
pub fn follow(line: &str, person: &Files, run: &Files) -> Reach {
    let mut walker = Walker::new(person, run);
    walker.script(line, &mut Place::default());
    walker.settle_scripts();
    walker.reach
}
