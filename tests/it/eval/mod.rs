//! The evaluations of `scripts/eval`.

mod proof;
mod takeover;
