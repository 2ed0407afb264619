//! Where things live, and reading the files that people write.

mod budget;
mod config;
mod duration;
mod error;
mod files;
mod gate;
mod home;
mod policy_file;
mod trust;
pub mod workflow;
mod yaml;

pub use budget::{BudgetError, with_limits};
pub use config::{Announce, Config, Mux, MuxDriver, Team};
pub use duration::{DurationError, parse_duration};
pub use error::Error;
pub use files::{CONFIG, LOCAL_POLICY, POLICY, project_folder};
pub use gate::{Gate, GateContext};
pub use home::{Home, RunFiles};
pub use trust::{Change, Review, untrust};
