//! What `lk` and `memprove` share: their surroundings, their output, their doctors' report, their
//! manuals and an MCP server.

pub mod checks;
pub mod here;
pub mod manual;
pub mod mcp;
pub mod output;
