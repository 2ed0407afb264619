//! Reads a shell line into the steps that it would take, without running any of it.
//!
//! `parse` makes a tree, `walk` follows it with every folder and variable value that is possible,
//! and `programs` knows what each command does with its arguments. Whatever can't be followed
//! becomes a step that says so. Work is counted, so any input is answered.

mod expand;
mod mentions;
mod parse;
mod programs;
mod state;
mod syntax;
mod touch;
mod walk;

use std::path::Path;

use crate::paths::Paths;
use crate::site::Site;
use crate::step::{Kind, Step};
pub(crate) use mentions::mentions;
use walk::Walk;

pub(crate) fn analyse(line: &str, cwd: &Path, site: &Site, paths: &mut Paths<'_>) -> Vec<Step> {
    let mut walk = Walk::new(cwd, site, paths);
    walk.line(line, &state::unknown());
    if walk.is_spent() {
        let why = "the line is too long or too deeply nested to read";
        walk.steps.push(Step::new(Kind::Unreadable(why), mentions::tokens(line), Vec::new()));
    }
    let lost = |step: &Step| {
        matches!(step.kind, Kind::Unreadable(_))
            || step.touches.iter().any(|touch| touch.access.changes() && touch.place.is_none())
    };
    // What can't be followed may act on any path that the line names.
    if let Some(index) = walk.steps.iter().position(lost) {
        let touches = walk.mentions_in_code(line);
        walk.steps[index].touches.extend(touches);
    }
    if walk.guessed {
        walk.steps.push(Step::new(Kind::Guess, Vec::new(), Vec::new()));
    }
    if walk.steps.is_empty() {
        walk.steps.push(Step::new(Kind::Files, Vec::new(), Vec::new()));
    }
    walk.steps
}
