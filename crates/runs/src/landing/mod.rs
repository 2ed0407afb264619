//! Landing a run's work, and removing its worktree afterwards.

mod authors;
mod clean;
mod credentials;
mod ignored;
mod kept_refs;
mod land;
mod messages;
mod paths;
mod proof;
mod refusals;
mod request;
mod task;
mod warnings;
mod work;

pub use baton_tasks::run_bridge::Proof;
pub use clean::{CleanResult, CleanScope, Cleaned};
pub use paths::list_paths;
pub use request::{Land, LandStrategy, Landed};
pub use task::TaskReport;
pub use work::Source;
