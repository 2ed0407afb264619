//! What `lk` and `memprove` share: their output, their doctors' report, their manuals and an
//! MCP server.

pub mod checks;
pub mod manual;
pub mod mcp;
pub mod output;
