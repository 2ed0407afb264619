//! Policy and the floor: the commands about them, and what they hold in real runs.

mod commands;
mod floor_inside;
mod floor_levels;
mod floor_spellings;
mod from_loopkeep;
mod gate_failures;
mod managed_settings;
pub mod other_hooks;
pub mod support;
mod team_logins;
