//! The launcher, its sandbox and its panes. Each test plays the keeper on the launcher's socket.

mod client;
mod fixture;
mod floor;
mod headless;
mod terminal;
mod tmux;
mod zellij;
