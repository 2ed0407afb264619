//! What `lk` and `memprove` share: how results and failures reach the terminal.

pub mod checks;
pub mod manual;
pub mod mcp;
pub mod output;
