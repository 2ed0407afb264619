//! Every call that only Linux has, and all `unsafe` code.

pub mod lock;
pub(crate) mod mount;
pub(crate) mod privilege;
pub(crate) mod process;
pub(crate) mod signals;
pub mod socket;
pub(crate) mod spawn;
pub(crate) mod watch;

pub use process::{kill_all_with_variable, processes_in};
pub use spawn::{spawn_detached, spawn_on_hidden_terminal};

pub fn hostname() -> String {
    rustix::system::uname().nodename().to_string_lossy().into_owned()
}
