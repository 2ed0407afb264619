//! Supervised runs, on the real Claude Code.

mod approvals;
mod attended;
mod awkward_repositories;
mod doctor;
mod engine_failures;
mod hand_back;
mod headless;
mod plain_folder;
mod recovery;
mod starting_points;
pub mod support;
mod take_over;
mod team;
pub mod until;
mod update;
