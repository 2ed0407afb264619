//! `on.github`, on a real Gitea and on the stand-in for GitHub.

mod failures;
mod firing;
mod runs;
mod support;
