//! The Task operations that the CLI, MCP server, hook and keeper all call.

pub mod capture;
pub mod install;
