//! Which side this process uses.

use std::sync::OnceLock;

use baton_core::failure::Failure;

/// For where other programs keep their files, which does not depend on the [`Platform`].
pub const IS_MACOS: bool = cfg!(target_os = "macos");

static CURRENT: OnceLock<Platform> = OnceLock::new();

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Platform {
    #[cfg(target_os = "linux")]
    Linux,
    Portable,
}

impl Platform {
    /// Chooses the portable side on Linux.
    pub const VARIABLE: &str = "BATON_PLATFORM";

    #[cfg(target_os = "linux")]
    pub const NATIVE: Self = Self::Linux;
    #[cfg(not(target_os = "linux"))]
    pub const NATIVE: Self = Self::Portable;

    /// It is read once, from this process's own environment and never from a run's.
    pub fn current() -> Self {
        *CURRENT.get_or_init(|| Self::from_variable().unwrap_or(Self::NATIVE))
    }

    pub fn is_portable() -> bool {
        Self::current() == Self::Portable
    }

    /// For the start of a process whose environment an agent may have had a say in.
    pub fn use_regardless_of_variable(self) {
        CURRENT.get_or_init(|| self);
    }

    pub fn from_variable() -> Result<Self, Failure> {
        let value = std::env::var_os(Self::VARIABLE).unwrap_or_default();
        match value.to_str() {
            Some("") => Ok(Self::NATIVE),
            Some("portable") => Ok(Self::Portable),
            _ => Err(Failure::new(format!("{} is {value:?}", Self::VARIABLE))
                .hint("set it to `portable`, or unset it")),
        }
    }
}
