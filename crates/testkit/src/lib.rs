//! Drives the real commands, the real Claude Code and Codex, git and tmux, with only the model scripted.
//!
//! ```ignore
//! let scene = Scene::new();
//! scene.model.script([bash("echo hello"), text("Done.")]);
//! scene.claude(["-p", "Greet."]).ok();
//! assert_eq!(scene.model.last().tool_results()[0].text, "hello");
//! ```
//!
//! Whatever goes wrong here panics with what was seen: that is how a test, the demo or the
//! evaluation fails. Nothing needs a test harness.

mod command;
mod forge;
pub mod interrupt;
mod model;
mod postgres;
mod process;
mod scene;
mod terminal;
pub mod tools;
mod wait;
mod yaml;

pub use command::{Cmd, Ran, Running};
pub use forge::gitea::Gitea;
pub use forge::github::{ApiRequest, Fault, GitHub, HeldReply};
pub use forge::{ReviewVerdict, TestForge};
pub use model::Model;
pub use model::reply::{
    Hold, Reply, bash, calls, edit, emit, error, hang, javascript, loopkeep, memprove, no_credit,
    patch, read, reply_with, text, tool, usage_limit, write,
};
pub use model::request::{Request, Tool, ToolCall, ToolResult};
pub use postgres::Postgres;
pub use process::Process;
pub use rustix::process::Signal;
pub use scene::Scene;
pub use scene::builder::SceneBuilder;
pub use scene::engine::Engine;
pub use serde_json::{Value, json};
pub use terminal::Terminal;
pub use wait::{DEADLINE, wait_for, wait_until};
pub use yaml::read_yaml;
