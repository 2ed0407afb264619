//! Makefiles and justfiles.

mod merge;
mod syntax;

pub use merge::merge;
pub use syntax::{Item, Makefile, Usage, parse};
