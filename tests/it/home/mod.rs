//! Bringing work home.

mod clean;
mod init;
mod land;
mod refusals;
mod support;
