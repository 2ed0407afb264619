//! Bringing a run's work home, and clearing up after it.

mod authors;
mod clean;
mod land;
mod refusals;
mod task;
mod warnings;
mod work;
mod writing;

pub use baton_tasks::run_bridge::Proof;
pub use clean::{Cleaned, Fate, Sweep};
pub use land::{Land, Landed, Way};
pub use refusals::some as some_paths;
pub use task::Record;
pub use work::Source;
