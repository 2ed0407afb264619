//! What differs between systems, and all `unsafe` code.
//!
//! Each public module states a guarantee. `linux` keeps it with calls that only Linux has, and
//! `portable` with those that macOS has too. `docs/platforms.md` says where the second is weaker.

mod choice;
pub mod desktop;
pub mod installed_service;
pub mod keys;
#[cfg(target_os = "linux")]
mod linux;
pub mod lock;
pub mod mark;
mod portable;
pub mod process;
pub mod program;
pub mod sandbox;
pub mod service;
pub mod signals;
pub mod socket;
pub mod spawn;
pub mod tree;
pub mod watch;

pub use choice::{IS_MACOS, Platform};
pub use process::processes_in;
pub use spawn::{spawn_detached, spawn_on_hidden_terminal};

pub fn hostname() -> String {
    rustix::system::uname().nodename().to_string_lossy().into_owned()
}
