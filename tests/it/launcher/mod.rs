//! The launcher, its sandbox and its panes.
