//! The floor as the kernel enforces it. [`spec()`] says what to keep from a run's processes, and the
//! platform's [`Sandbox`] does that.

mod spec;

pub use baton_platform::sandbox::{Sandbox, Unavailable, enter};

pub use self::spec::{SpecInputs, allow_writes, spec};
