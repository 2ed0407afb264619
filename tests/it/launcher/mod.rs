//! The launcher, its sandbox and its panes. Each test plays the keeper on the launcher's socket.

mod client;
mod floor;
mod headless;
mod rig;
mod terminal;
mod tmux;
mod zellij;
