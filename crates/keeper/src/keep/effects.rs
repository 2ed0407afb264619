//! Carrying out what the machine asks for. Nothing here waits.

use std::sync::Arc;
use std::time::Duration;

use baton_core::failure::Failure;
use baton_core::run::machine::{Effect, Input, JobId, Response};
use baton_core::run::{Holder, Run};
use baton_process::Limit;

use super::events::LoopEvent;
use super::log::log;
use super::prepare::{self, Preparation};
use super::settings::Settings;
use super::state::Keeper;
use super::{authorship, carry_out, check, checkpoint, launch, save, setup};

/// The limit of a job's own git work: creating a worktree, a checkpoint commit or a merge.
const GIT_TIMEOUT: Duration = Duration::from_secs(10 * 60);
/// How long the engine, or a resume, waits while the person's edits are told from the agent's.
const EDITS_TIMEOUT: Duration = Duration::from_secs(20);
/// How long a tool call waits for the guard of the person's refs.
const GUARD_TIMEOUT: Duration = Duration::from_secs(3);
/// A launch waits for the trial that is made ahead of it, and makes its own if that is stopped.
const TRIAL_TIMEOUT: Duration = Duration::from_secs(5);

impl Keeper {
    pub(super) fn perform(&mut self, effect: Effect) {
        // The command of a check or of `setup` has its own limit within that of its job.
        let command_timeout = self.settings.config.check_timeout.saturating_add(GIT_TIMEOUT);
        let guard = self.ref_guard.clone();
        match effect {
            Effect::Reply(client, reply) => self.clients.tell(client, &reply),
            Effect::Respond(ask, Response::Allow) if guard.is_behind() => {
                let work = move |_: &Limit| {
                    guard.catch_up();
                    Ok(())
                };
                self.jobs.start(None, GUARD_TIMEOUT, work, move |_| Some(LoopEvent::RefsSeen(ask)));
            }
            Effect::Respond(ask, response) => self.respond(ask, response),
            Effect::Brief(ask) => self.brief(ask),
            Effect::Deliver(batch) => {
                self.with_connection(|connection, _| connection.deliver(batch))
            }
            Effect::Stop => self.stop_engine(),
            Effect::TryEngine => {
                let (settings, run) = (self.settings.clone(), self.machine.run().clone());
                let work = move |limit: &Limit| launch::try_ahead(&settings, &run, limit);
                self.jobs.start(None, TRIAL_TIMEOUT, work, |_| None);
            }
            Effect::Offer(notice) => self.launchers.offer(notice),
            Effect::CloseTerminal(message) => {
                self.launchers.close_terminal(self.clients.take_output(message));
            }
            Effect::Cancel(job) => self.jobs.cancel(job),
            Effect::Prepare(client, order) => {
                let env = self.clients.take_env(client);
                let work = move |settings: &_, run: &_, limit: &_| {
                    prepare::prepare(&order, env, settings, run, limit)
                };
                self.start_job(JobId::Prepare, GIT_TIMEOUT, work, LoopEvent::Prepared);
            }
            Effect::Launch(start) => {
                self.launchers.begin_launch();
                let work = move |settings: &_, run: &_, limit: &_| {
                    let plan = launch::plan(&start, settings, run, limit)?;
                    if start.driver == Holder::Agent {
                        guard.start(limit);
                    }
                    Ok(plan)
                };
                self.start_job(JobId::Launch, GIT_TIMEOUT, work, LoopEvent::LaunchPlanned);
            }
            Effect::Save(change) => {
                let work = move |settings: &_, run: &_, limit: &_| {
                    guard.around_save(run, limit, || save::save(&change, settings, run, limit))
                };
                self.start_job(JobId::Save, GIT_TIMEOUT, work, Input::Saved);
            }
            Effect::TakeSnapshot => {
                let work = |settings: &Arc<Settings>, run: &_, limit: &_| {
                    authorship::snapshot(run, &settings.workspace(limit)?).inspect_err(|it| log(it))
                };
                self.start_job(JobId::Snapshot, EDITS_TIMEOUT, work, Input::SnapshotTaken);
            }
            Effect::CommitEdits(left) => {
                let work = move |settings: &Arc<Settings>, run: &_, limit: &_| {
                    checkpoint::commit_edits(&left, settings, run, limit)
                };
                self.start_job(JobId::CommitEdits, EDITS_TIMEOUT, work, Input::EditsCommitted);
            }
            Effect::Check(step) => {
                let work = move |settings: &_, run: &_, limit: &_| {
                    guard.around(limit, || check::run(step, settings, run, limit))
                };
                // A confirmation runs `setup` and up to three checks.
                self.start_job(
                    JobId::Check,
                    command_timeout.saturating_mul(4),
                    work,
                    Input::Checked,
                );
            }
            Effect::CheckCommit(commit) => {
                let work = move |settings: &_, run: &_, limit: &_| {
                    guard.around(limit, || check::check_commit(commit, settings, run, limit))
                };
                // It runs `setup` and up to two checks.
                let timeout = command_timeout.saturating_mul(3);
                self.start_job(JobId::CheckCommit, timeout, work, Input::CommitChecked);
            }
            Effect::RemoveCopy => {
                self.start_job(
                    JobId::RemoveCopy,
                    command_timeout,
                    check::remove_copies,
                    Input::CopyRemoved,
                );
            }
            Effect::SetUp => {
                let work = move |settings: &_, run: &_, limit: &_| {
                    guard.around(limit, || setup::run(settings, run, limit))
                };
                self.start_job(JobId::SetUp, command_timeout, work, Input::SetUp)
            }
            Effect::CarryOut { ask, id, call } => {
                self.carrying_out.insert(ask);
                let work = move |settings: &Arc<_>, run: &Run, limit: &_| {
                    carry_out::run(&call, run.engine, settings, limit)
                };
                self.start_job(JobId::CarryOut(ask), carry_out::TIMEOUT, work, move |result| {
                    let (ok, output) =
                        result.unwrap_or_else(|failure| (false, failure.to_string()));
                    Input::CarriedOut { ask, call: id, ok, output }
                });
            }
        }
    }

    /// The job sees the settings and the run as they are now.
    fn start_job<T: Send + 'static, E: Into<LoopEvent>>(
        &mut self,
        id: JobId,
        timeout: Duration,
        work: impl FnOnce(&Arc<Settings>, &Run, &Limit) -> Result<T, Failure> + Send + 'static,
        report: impl FnOnce(Result<T, Failure>) -> E + Send + 'static,
    ) {
        let (settings, run) = (self.settings.clone(), self.machine.run().clone());
        let work = move |limit: &Limit| work(&settings, &run, limit);
        self.jobs.start(Some(id), timeout, work, |result| Some(report(result).into()));
    }

    /// Only settings that have passed validation replace the last.
    pub(super) fn prepared(&mut self, result: Result<Preparation, Failure>) {
        let prepared = result.map(|Preparation { settings, prepared }| {
            if !Arc::ptr_eq(&settings, &self.settings) {
                self.fingerprint = settings.gate.fingerprint();
                self.settings = settings;
            }
            prepared
        });
        self.inputs.push_back(Input::Prepared(prepared));
    }
}
