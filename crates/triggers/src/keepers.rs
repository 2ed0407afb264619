//! Replacing the keepers, and the followers, that die while the daemon runs.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::time::{Duration, Instant};

use baton_core::failure::Failure;
use baton_core::ids::RunId;
use baton_keeper::{control, follower};
use baton_ledger::{Ledger, RunFilter};

use crate::context::DaemonContext;
use crate::resume::resume_if_due;

/// How often the keepers' locks are looked at, while there are any. A killed keeper writes nothing.
const POLL: Duration = Duration::from_secs(2);
/// How many keepers are started for a run that never comes to rest in between.
const MOST_TRIES: u32 = 6;
/// A follower that finds no token leaves at once, and `gh` may have one a little later.
const FOLLOWER_RETRY: Duration = Duration::from_secs(15);

#[derive(Default)]
pub struct KeeperWatch {
    /// The runs that had not ended and needed a keeper. Another command may recover one unseen.
    going_on: BTreeSet<RunId>,
    tries: BTreeMap<RunId, Tries>,
    /// When a follower was last started for a run.
    followers: BTreeMap<RunId, Instant>,
}

impl KeeperWatch {
    /// Recovers and resumes the runs whose keeper has died. Returns when to look again; with `None`,
    /// only a write to the ledger calls for that.
    pub fn look(
        &mut self,
        host: &DaemonContext,
        ledger: &mut Ledger,
    ) -> Result<Option<Duration>, Failure> {
        ledger.wait_for_writer()?;
        let follows = self.replace_followers(host, ledger)?;
        let mut needy = self.list(ledger)?;
        let mut is_due = false;
        for id in needy.iter().filter(|id| !control::has_keeper(&host.home.run(**id))) {
            let tries = self.tries.entry(*id).or_default();
            if tries.take(Instant::now()) {
                is_due = true;
                let last = if tries.are_spent() { ", for the last time" } else { "" };
                host.log(format_args!("{id} has no keeper, so one is started{last}"));
            }
        }
        if is_due {
            host.recover()?;
            needy = self.list(ledger)?;
        }
        for id in self.going_on.extract_if(.., |id| !needy.contains(id)) {
            resume_if_due(host, &*host.runs(Path::new("/"), None)?, id);
        }
        self.tries.retain(|id, _| needy.contains(id));
        let is_watched = |id| !self.tries.get(id).is_some_and(Tries::are_spent);
        Ok((follows || needy.iter().any(is_watched)).then_some(POLL))
    }

    /// Starts a follower for each run that lacks one, and returns whether any needs one.
    fn replace_followers(
        &mut self,
        host: &DaemonContext,
        ledger: &Ledger,
    ) -> Result<bool, Failure> {
        let rows = ledger.runs(RunFilter::NeedsKeeper, None)?.into_iter().map(|row| row.summary);
        let followed: Vec<_> = rows.filter(|run| run.needs_follower()).map(|run| run.id).collect();
        self.followers.retain(|_, started| started.elapsed() < FOLLOWER_RETRY);
        for id in &followed {
            let files = host.home.run(*id);
            if !self.followers.contains_key(id) && !follower::exists(&files) {
                self.followers.insert(*id, Instant::now());
                follower::ensure(*id, &files, &host.env)?;
            }
        }
        Ok(!followed.is_empty())
    }

    /// The runs that need a keeper.
    fn list(&mut self, ledger: &Ledger) -> Result<BTreeSet<RunId>, Failure> {
        let rows = ledger.runs(RunFilter::NeedsKeeper, None)?;
        // A run's follower looks after that run's keeper.
        let runs = || rows.iter().map(|row| &row.summary).filter(|run| !run.needs_follower());
        self.going_on.extend(runs().filter(|run| !run.state.has_ended()).map(|run| run.id));
        Ok(runs().map(|run| run.id).collect())
    }
}

/// The keepers that were started for one run. Each is waited for twice as long as the last.
#[derive(Default)]
struct Tries {
    count: u32,
    not_before: Option<Instant>,
}

impl Tries {
    /// Counts a try, if one is due.
    fn take(&mut self, now: Instant) -> bool {
        let is_due = !self.are_spent() && self.not_before.is_none_or(|time| time <= now);
        if is_due {
            self.not_before = Some(now + POLL * (1 << self.count));
            self.count += 1;
        }
        is_due
    }

    fn are_spent(&self) -> bool {
        self.count >= MOST_TRIES
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_keeper_that_never_stays_up_is_started_ever_more_slowly_and_then_no_more() {
        let (mut tries, start) = (Tries::default(), Instant::now());
        let due = (0..86_400).filter(|second| tries.take(start + Duration::from_secs(*second)));
        assert_eq!(due.collect::<Vec<_>>(), [0, 2, 6, 14, 30, 62]);
    }
}
