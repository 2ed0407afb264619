//! Supervised runs, on the real Claude Code.

mod approvals;
mod attended;
mod awkward_repositories;
mod doctor;
mod engine_failures;
mod git_state;
mod hand_back;
mod headless;
mod limits;
mod model_and_prompt;
mod one_at_a_time;
mod others_work;
mod plain_folder;
mod postgres;
mod pushes;
pub mod questions;
mod recovery;
mod secrets;
mod self_test;
mod starting_points;
mod stuck_git;
pub mod support;
mod switching;
mod take_over;
pub mod until;
mod update;
mod versions;
