//! The real Claude Code runs against the test kit, headless and in a pane.

mod headless;
mod pane;
mod sealed;
