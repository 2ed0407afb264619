//! Baton's folders, and reading the config, policy and workflow files.

mod branch_template;
mod budget;
mod config;
mod delivery;
mod disk;
mod duration;
mod engines;
mod error;
mod files;
mod forge;
mod gate;
mod home;
mod mux;
mod named_policies;
mod policy_file;
mod review;
mod trust;
pub mod workflow;
mod yaml;

pub use baton_core::launch::MuxDriver;
pub use baton_policy::outside_limits;
pub use branch_template::BranchTemplate;
pub use budget::{BudgetError, with_limits};
pub use config::{Announce, Config, Team};
pub use duration::{DurationError, parse_duration};
pub use engines::{EngineOptions, Setting, choose_engines, tool_catalogs};
pub use error::Error;
pub use files::{
    CONFIG, LOCAL_POLICY, LOOPKEEP_STATE, POLICY, project_folder, was_used_by_loopkeep,
};
pub use forge::{FollowConfig, ForgeConfig};
pub use gate::{Gate, GateContext};
pub use home::{Home, RunFiles, STATE_NAMES};
pub use mux::Mux;
pub use review::{FileChange, TrustReview};
pub use trust::{trusted_roots, untrust};
