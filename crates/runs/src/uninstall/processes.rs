//! The runs that stand in an uninstall's way, and the followers that it stops.

use std::time::{Duration, Instant};

use baton_core::failure::Failure;
use baton_core::ids::RunId;
use baton_core::run::Summary;
use baton_keeper::{control, follower};
use baton_ledger::RunFilter;

use super::item::{Action, Item, Kind};
use crate::{RunReader, Runs};

/// How long a keeper of an ended run gets to exit, and a follower that was told to.
const KEEPER_TIMEOUT: Duration = Duration::from_secs(5);
const FOLLOWER_TIMEOUT: Duration = Duration::from_secs(30);
const POLL: Duration = Duration::from_millis(20);

impl RunReader {
    pub fn require_no_live_run(&self) -> Result<(), Failure> {
        let mut live = self.summaries(RunFilter::All)?;
        live.retain(|listed| self.is_live(listed));
        let Some(Summary { id: newest, .. }) = live.first() else { return Ok(()) };
        let ids: Vec<_> = live.iter().rev().map(|run| run.id.to_string()).collect();
        Err(Failure::new(format!("Baton is still in use by {}", ids.join(", "))).hint(format!(
            "let each run end and close its pane, or end it with `lk abort {newest}`, which keeps its work"
        )))
    }

    fn is_live(&self, listed: &Summary) -> bool {
        // No command can end a run that fails verification, so only its keeper counts.
        if let Ok(run) = self.read(listed.id) {
            if !run.state().has_ended() || run.is_active() {
                return true;
            }
            self.wait_for_keeper_exit(&run, KEEPER_TIMEOUT);
        }
        control::has_keeper(&self.home.run(listed.id))
    }
}

impl Runs {
    pub fn stop_followers(&mut self, action: Action) -> Result<Vec<Item>, Failure> {
        let mut followed = self.summaries(RunFilter::All)?;
        followed.retain(|run| run.needs_follower() || follower::exists(&self.home.run(run.id)));
        let stop = |run: Summary| {
            let fate = action.apply(|| self.stop_follower(run.id));
            Item::new(Kind::Follower, run.project, fate).named(run.id)
        };
        Ok(followed.into_iter().rev().map(stop).collect())
    }

    fn stop_follower(&mut self, id: RunId) -> Result<(), Failure> {
        let (told, files, began) = (self.unfollow(id), self.home.run(id), Instant::now());
        while follower::exists(&files) {
            told.clone()?;
            if began.elapsed() > FOLLOWER_TIMEOUT {
                return Err(Failure::new("it is busy, and stops when it is done"));
            }
            std::thread::sleep(POLL);
        }
        Ok(())
    }
}
