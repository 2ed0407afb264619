//! Giving a new keeper to each run whose keeper has died, without waiting long for it.

use std::sync::mpsc::{self, Receiver};
use std::time::{Duration, Instant};

use baton_core::failure::{Context, Failure};
use baton_core::ids::RunId;
use baton_core::run::wire::{Order, Reply};
use baton_core::run::{Run, Summary};
use baton_keeper::control::{self, Exchange};
use baton_ledger::RunFilter;

use crate::Runs;

/// The longest that a command waits for all recoveries together.
pub const RECOVERY_WAIT: Duration = Duration::from_secs(2);

/// The replies of a keeper that is recovering its run. It goes on if this is dropped.
pub(crate) struct Recovery(Receiver<Result<Reply, Failure>>);

impl Runs {
    /// Starts recovering every run whose keeper has died, then waits at most `limit` for them all.
    /// A run that is slow to recover, or fails to, is only a warning.
    pub fn recover(&mut self, limit: Duration) -> Result<(), Failure> {
        let deadline = Instant::now() + limit;
        let mut started = Vec::new();
        for listed @ Summary { id, .. } in self.summaries(RunFilter::NeedsKeeper)? {
            if listed.needs_follower()
                && let Err(failure) = self.ensure_follower(id)
            {
                self.frontend.warn(&failure.to_string());
            }
            if control::has_keeper(&self.home.run(id)) {
                continue;
            }
            match self.read(id) {
                Ok(run) if !run.needs_keeper() => {}
                run => started.push((id, run.and_then(|run| self.start_recovery(&run)))),
            }
        }
        for (id, recovery) in started {
            match recovery.and_then(|recovery| self.wait_for_recovery(id, &recovery, deadline)) {
                Ok(true) => {}
                Ok(false) => self.frontend.warn(&format!(
                    "{id} lost its keeper, and is still being recovered in the background"
                )),
                Err(failure) => self
                    .frontend
                    .warn(&format!("{id} lost its keeper, and could not be recovered: {failure}")),
            }
        }
        Ok(())
    }

    /// Returns at once: a thread talks to the keeper, which may never answer.
    pub(crate) fn start_recovery(&self, run: &Run) -> Result<Recovery, Failure> {
        let (id, (sender, replies)) = (run.spec.id, mpsc::channel());
        let (files, env) = (self.home.run(id), self.keeper_env(&run.spec));
        let relay = move || match Exchange::begin(id, files, Order::Recover, &env) {
            Err(failure) => _ = sender.send(Err(failure)),
            Ok(mut exchange) => loop {
                let reply = exchange.reply();
                let is_last = matches!(reply, Ok(Reply::Done | Reply::Refused(_)) | Err(_));
                if sender.send(reply).is_err() || is_last {
                    break;
                }
            },
        };
        std::thread::Builder::new().spawn(relay).context("could not start a thread")?;
        Ok(Recovery(replies))
    }

    /// Returns whether the recovery was done by `deadline`.
    pub(crate) fn wait_for_recovery(
        &mut self,
        id: RunId,
        Recovery(replies): &Recovery,
        deadline: Instant,
    ) -> Result<bool, Failure> {
        let left = || deadline.saturating_duration_since(Instant::now());
        while let Ok(reply) = replies.recv_timeout(left()) {
            match reply? {
                Reply::Said(words) => self.frontend.say(&words),
                Reply::Warned(words) => self.frontend.warn(&words),
                Reply::Refused(failure) => return Err(failure),
                Reply::Done => {
                    self.wait_for_keeper_exit(&self.wait_for_outbox(id, left())?, left());
                    return Ok(true);
                }
                Reply::Created | Reply::NeedTerminal => {}
            }
        }
        Ok(false)
    }
}
