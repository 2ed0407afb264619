//! Finding processes with `ps` and `lsof`, and options that both Linux's and macOS's accept.

pub mod family;
pub mod lsof;
pub mod ps;
