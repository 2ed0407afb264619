//! What `lk` and `memprove` share: how results and failures reach the terminal.

pub mod mcp;
pub mod output;
