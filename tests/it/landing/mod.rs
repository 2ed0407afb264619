//! Bringing work home.

mod bases;
mod clean;
mod init;
mod land;
mod refusals;
mod support;
mod tasks;
