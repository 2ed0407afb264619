//! Finding processes by a variable that they have inherited, after whoever started them has died.

use std::ffi::{OsStr, OsString};
use std::io;
use std::time::Duration;

use baton_core::launch::Environment;
use uuid::Uuid;

use crate::Platform;
#[cfg(target_os = "linux")]
use crate::linux;
use crate::portable::family::Family;

pub struct Mark {
    name: &'static str,
    value: OsString,
}

impl Mark {
    pub fn new(name: &'static str, value: impl AsRef<OsStr>) -> Self {
        Self { name, value: value.as_ref().to_owned() }
    }

    /// Marks the processes that get `env`.
    pub fn put_on(&self, env: &mut Environment) {
        env.set(self.name, &self.value);
        if Platform::is_portable() {
            env.set(&plain_name(&self.entry()), "1");
        }
    }

    /// Whether any other process has the mark.
    pub fn is_in_use(&self) -> bool {
        match Platform::current() {
            #[cfg(target_os = "linux")]
            Platform::Linux => !linux::process::marked(&self.entry()).is_empty(),
            Platform::Portable => {
                family(&self.entry()).refresh(|_| false).is_ok_and(|found| !found.is_empty())
            }
        }
    }

    /// Kills every other process that has the mark, and waits until they are gone.
    pub fn kill_all(&self) -> io::Result<()> {
        match Platform::current() {
            #[cfg(target_os = "linux")]
            Platform::Linux => {
                // One may have started another since it was found.
                while linux::process::kill_all(linux::process::marked(&self.entry())) > 0 {}
                Ok(())
            }
            Platform::Portable => family(&self.entry()).end(Duration::ZERO, |_| false),
        }
    }

    fn entry(&self) -> Vec<u8> {
        [self.name.as_bytes(), b"=", self.value.as_encoded_bytes()].concat()
    }
}

/// A variable that stands for `key` in one ASCII word, since `ps` prints nothing else faithfully.
pub(crate) fn plain_name(key: &[u8]) -> String {
    format!("BATON_MARK_{}", Uuid::new_v5(&Uuid::NAMESPACE_OID, key).simple())
}

/// The processes in which [`plain_name`] is 1, and their relatives.
pub(crate) fn family(key: &[u8]) -> Family {
    Family::new(format!("{}=1", plain_name(key)))
}
