//! From an issue to a merged pull request, on a real Gitea and on the stand-in for GitHub.

mod automatic;
mod failures;
mod following;
mod opening;
mod safe_outputs;
mod starting;
pub mod support;
