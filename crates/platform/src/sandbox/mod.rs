//! The floor as the kernel enforces it, or the reason why it can't.

#[cfg(target_os = "linux")]
mod bubblewrap;
#[cfg(target_os = "linux")]
mod inside;
#[cfg(target_os = "linux")]
mod mounts;
#[cfg(not(target_os = "linux"))]
mod none;
pub mod paths;
mod unavailable;

#[cfg(target_os = "linux")]
pub use self::bubblewrap::Sandbox;
#[cfg(target_os = "linux")]
pub use self::inside::{ReadOnlyMounts, enter, keep_private, unprivileged};
#[cfg(not(target_os = "linux"))]
pub use self::none::{ReadOnlyMounts, Sandbox, enter, keep_private, unprivileged};
pub use self::unavailable::{PROGRAM, Unavailable};

/// For [`Sandbox::command`]: this very program, even after an upgrade has replaced its file.
pub const OWN_PROGRAM: &str = "/proc/self/exe";
