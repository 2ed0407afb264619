//! The real clients run against the test kit, headless and in a pane.

mod codex;
mod headless;
mod pane;
mod sealed;
