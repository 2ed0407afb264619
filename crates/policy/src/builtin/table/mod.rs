//! The commands that ask first. A program's first matching row counts.
//!
//! A row is its rule, its programs, conditions that must all hold, an example and a near miss.

mod cloud;
mod database;
mod git;
mod machine;
mod publish;

use super::row::Row;

/// Programs whose names are too often other words to be searched for in code or among arguments.
pub(super) const ALSO_COMMON_WORDS: &str = "at mail service console render http https format np kind \
    mount halt hub tea task up copilot convex amplify surge swift port mc op cf ip defaults security nc";

pub(super) fn rows() -> impl Iterator<Item = &'static Row> {
    [git::ROWS, publish::ROWS, database::ROWS, cloud::ROWS, machine::ROWS].into_iter().flatten()
}
