//! A run's pull request: pushing its work, describing it, and following it until it is merged.
//! The same follower makes a workflow's comment and labels.
//!
//! Each write to the forge or the remote is recorded in the run's stream first, and is looked for
//! there before it is made. So any step can be cut off and done again, by `lk pr` or a follower.

mod answer;
mod body;
mod branch;
mod command;
mod describe;
mod edit;
mod error;
mod feedback;
mod follower;
mod issue_content;
mod issue_outputs;
mod judging;
mod poll;
mod publish;
mod refusals;
mod retry;
mod state;
mod step;
mod target;
mod title;

pub use command::Published;
