//! Landing a run's work, and removing its worktree afterwards.

mod authors;
mod checks;
mod clean;
mod credentials;
mod description;
mod ignored;
mod kept_refs;
mod land;
mod markdown;
mod messages;
mod paths;
mod plan;
mod proof;
mod pull_request;
mod record;
mod refusals;
mod report;
mod request;
mod series;
mod task;
mod task_end;
mod warnings;
mod work;

pub use baton_tasks::run_bridge::Proof;
pub use clean::{CleanResult, CleanScope, Cleaned};
pub use paths::list_paths;
pub use pull_request::Published;
pub use report::Wording;
pub use request::{Expected, Land, LandStrategy, Landed, PassedCheck};
pub use series::Series;
pub use task::TaskReport;
pub use work::Source;
