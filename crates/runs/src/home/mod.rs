//! Bringing a run's work home, and clearing up after it.

mod clean;
mod land;
mod refusals;
mod task;
mod work;
mod writing;

pub use clean::{Cleaned, Fate, Sweep};
pub use land::{Land, Landed, Way};
pub use refusals::some as some_paths;
pub use task::{Proof, Record};
pub use work::Source;
