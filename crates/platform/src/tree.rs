//! The processes that this one starts and all that they start, as one thing that can be ended.

use std::collections::HashSet;
use std::io;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use baton_core::launch::Environment;
use rustix::process::{Pid, WaitOptions, getpid, waitpid};

#[cfg(target_os = "linux")]
use crate::linux;
use crate::portable::family::Family;
use crate::portable::ps::{self, Row};
use crate::{Platform, mark};

/// How often the portable side looks for new processes.
const TRACKING_INTERVAL: Duration = Duration::from_secs(2);

pub struct Descendants {
    /// Where the portable side lists them, for this process and for one that outlives it.
    list: PathBuf,
    /// Children that this process had before, which are none of the tree's.
    earlier: HashSet<Pid>,
    tracked_at: Option<Instant>,
}

impl Descendants {
    /// Covers the children that are started from now on. Processes that hold one tree, one above
    /// the other, name the same `list`.
    pub fn hold(list: &Path) -> io::Result<Self> {
        let earlier = match Platform::current() {
            #[cfg(target_os = "linux")]
            Platform::Linux => {
                linux::process::adopt_orphans()?;
                linux::process::children()
            }
            Platform::Portable => own_children()?.collect(),
        };
        Ok(Self { list: list.to_owned(), earlier, tracked_at: None })
    }

    /// Call it on the environment of what is started.
    pub fn mark(&self, env: &mut Environment) {
        if Platform::is_portable() {
            env.set(&mark::plain_name(self.list.as_os_str().as_encoded_bytes()), "1");
        }
    }

    /// Takes note of new processes, where the system does not. Returns when to call it again.
    pub fn track(&mut self) -> Option<Instant> {
        if !Platform::is_portable() {
            return None;
        }
        if self.tracked_at.is_none_or(|then| then.elapsed() >= TRACKING_INTERVAL) {
            self.track_now();
        }
        self.tracked_at.map(|then| then + TRACKING_INTERVAL)
    }

    /// For just before a signal that will leave orphans.
    pub fn track_now(&mut self) {
        if Platform::is_portable() {
            let mut family = listed(&self.list);
            // Their variable still finds most of those that are not listed.
            let _ = family.refresh(|row| self.is_root(row)).and_then(|_| family.save(&self.list));
            self.tracked_at = Some(Instant::now());
        }
    }

    /// Ends and reaps them all. They get SIGTERM first, so that git removes its lock files, and
    /// SIGKILL after `grace`.
    pub fn end(&self, grace: Duration) {
        match Platform::current() {
            #[cfg(target_os = "linux")]
            Platform::Linux => linux::process::end_children(grace, &self.earlier),
            Platform::Portable => {
                // If this fails the list stays, and `kill_left` keeps the next engine from starting.
                let _ = listed(&self.list).end(grace, |row| self.is_root(row));
                let children = own_children().into_iter().flatten();
                for child in children.filter(|child| !self.earlier.contains(child)) {
                    let _ = waitpid(Some(child), WaitOptions::NOHANG);
                }
            }
        }
    }

    fn is_root(&self, row: &Row) -> bool {
        row.parent == Some(getpid()) && !self.earlier.contains(&row.pid)
    }
}

/// Whether [`kill_left`] may find anything.
pub fn may_be_left(list: &Path) -> bool {
    list.exists()
}

/// Kills what is left of a tree whose holders have all died. Only the portable side leaves a list,
/// and the caller may be on either.
pub fn kill_left(list: &Path) -> io::Result<()> {
    if may_be_left(list) {
        listed(list).end(Duration::ZERO, |_| false)?;
        std::fs::remove_file(list)?;
    }
    Ok(())
}

fn listed(list: &Path) -> Family {
    mark::family(list.as_os_str().as_encoded_bytes()).load(list)
}

fn own_children() -> io::Result<impl Iterator<Item = Pid>> {
    Ok(ps::with_names()?.into_iter().filter(|row| row.parent == Some(getpid())).map(|row| row.pid))
}
