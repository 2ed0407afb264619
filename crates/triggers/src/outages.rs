//! When to try again the workflows whose team's server was unreachable.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

const FIRST_WAIT: Duration = Duration::from_secs(1);
const LONGEST_WAIT: Duration = Duration::from_secs(60);

/// The outages by project, since each may have its own server.
#[derive(Default)]
pub struct Outages(BTreeMap<PathBuf, Outage>);

struct Outage {
    wait: Duration,
    /// `None` once that time has come.
    until: Option<Instant>,
}

impl Outages {
    /// Begins a round: lets the projects whose wait is over try again, and forgets the idle ones.
    pub fn review(&mut self, has_firings: impl Fn(&Path) -> bool) {
        self.0.retain(|project, outage| {
            outage.until.take_if(|until| *until <= Instant::now());
            has_firings(project)
        });
    }

    pub fn holds_back(&self, project: &Path) -> bool {
        self.0.get(project).is_some_and(|outage| outage.until.is_some())
    }

    /// Returns the wait, which doubles each time.
    pub fn note(&mut self, project: &Path) -> Duration {
        let wait = self.0.get(project).map_or(FIRST_WAIT, |last| (last.wait * 2).min(LONGEST_WAIT));
        self.0.insert(project.to_owned(), Outage { wait, until: Some(Instant::now() + wait) });
        wait
    }

    pub fn next_try(&self) -> Option<Duration> {
        let soonest = self.0.values().filter_map(|outage| outage.until).min()?;
        Some(soonest.saturating_duration_since(Instant::now()))
    }
}
