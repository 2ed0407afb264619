//! Checking memprove's set-up. An engine's adapter installs it.

pub mod doctor;

pub use baton_engine::setup::Program;

pub use self::doctor::TeamQuery as Site;
