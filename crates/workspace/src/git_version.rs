//! Which git is installed, and what it can do.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::fmt;
use std::sync::{Mutex, PoisonError};

/// A release of git.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct GitVersion {
    major: u32,
    minor: u32,
    patch: Option<u32>,
}

impl GitVersion {
    /// The oldest git that Baton works with, which is Ubuntu 22.04's.
    pub const OLDEST: Self = Self { major: 2, minor: 34, patch: None };

    pub(crate) const WITH_FSYNC_SETTING: Self = Self { major: 2, minor: 36, patch: None };
    pub(crate) const WITH_HOOK_RUN: Self = Self { major: 2, minor: 36, patch: None };
    pub(crate) const WITH_MERGE_TREE: Self = Self { major: 2, minor: 38, patch: None };

    /// Reads what `git version` prints. Vendors append to it.
    pub(crate) fn parse(line: &str) -> Option<Self> {
        let mut numbers = line.strip_prefix("git version ")?.split(['.', ' ', '-']);
        let mut next = || numbers.next()?.parse().ok();
        Some(Self { major: next()?, minor: next()?, patch: next() })
    }

    /// The version of the git on `path`. `ask` is called until it has succeeded once.
    pub(crate) fn cached<E>(
        path: Option<OsString>,
        ask: impl FnOnce() -> Result<Self, E>,
    ) -> Result<Self, E> {
        static KNOWN: Mutex<BTreeMap<Option<OsString>, GitVersion>> = Mutex::new(BTreeMap::new());
        let known = || KNOWN.lock().unwrap_or_else(PoisonError::into_inner);
        let found = known().get(&path).copied();
        let version = found.map_or_else(ask, Ok)?;
        known().insert(path, version);
        Ok(version)
    }
}

impl fmt::Display for GitVersion {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}.{}", self.major, self.minor)?;
        self.patch.map_or(Ok(()), |patch| write!(f, ".{patch}"))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_a_vendor_appends_is_passed_over() {
        for (line, expected) in [
            ("git version 2.34.1", Some("2.34.1")),
            ("git version 2.39.5 (Apple Git-154)", Some("2.39.5")),
            ("git version 2.47.0.vfs.0.3", Some("2.47.0")),
            ("git version 3.0-rc1", Some("3.0")),
            ("usage: git", None),
        ] {
            assert_eq!(GitVersion::parse(line).map(|it| it.to_string()).as_deref(), expected);
        }
    }
}
