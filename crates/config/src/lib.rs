//! Where things live, and reading the files that people write.

mod home;

pub use home::{Home, RunFiles};
