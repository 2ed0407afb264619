//! Starting a firing's run once, also across a crash, and recording what became of a firing.

use std::collections::BTreeMap;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::thread::{self, JoinHandle};
use std::time::Duration;

use baton_config::workflow::Workflow;
use baton_core::failure::{Failure, FailureKind};
use baton_core::ids::RunId;
use baton_core::run::{QueuedFor, State, Summary};
use baton_keeper::control;
use baton_ledger::firings::{Firing, Outcome};
use baton_ledger::{Ledger, RunFilter};
use baton_runs::{NewRun, Runs, verified_or_listed};
use baton_workspace::Workspace;

use crate::context::DaemonContext;
use crate::outages::Outages;

/// How many of the latest run numbers may belong to a start that is under way.
const UNDER_WAY: usize = 50;

/// What the dispatcher keeps between its rounds.
pub struct DispatchState {
    /// How long a round waits for a run to be recorded.
    start_wait: Duration,
    /// The starts that have taken longer, as while a remote is fetched, by their firing.
    pub(super) slow_starts: BTreeMap<u32, Receiver<Result<RunId, Failure>>>,
    pub(super) outages: Outages,
}

impl DispatchState {
    pub fn new(start_wait: Duration) -> Self {
        Self { start_wait, slow_starts: BTreeMap::new(), outages: Outages::default() }
    }
}

pub struct Starter<'a> {
    pub host: &'a DaemonContext,
    pub ledger: &'a mut Ledger,
    pub state: &'a mut DispatchState,
    pub threads: Vec<JoinHandle<()>>,
    has_recovered: bool,
}

/// Where a firing's run stands.
pub enum Progress {
    /// It has no run.
    None,
    /// A run was asked for, and it is not yet known whether that came about.
    Unknown,
    InInbox,
    Approved,
    /// The firing is closed.
    Settled,
}

impl<'a> Starter<'a> {
    pub fn new(
        host: &'a DaemonContext,
        ledger: &'a mut Ledger,
        state: &'a mut DispatchState,
    ) -> Self {
        Self { host, ledger, state, threads: Vec::new(), has_recovered: false }
    }

    /// A run whose keeper has died must not keep its place.
    pub fn recover_once(&mut self) -> Result<(), Failure> {
        if !std::mem::replace(&mut self.has_recovered, true) {
            self.host.recover()?;
        }
        Ok(())
    }

    /// Brings a firing's outcome up to date with its run.
    pub fn catch_up(&mut self, firing: &mut Firing) -> Result<Progress, Failure> {
        let (outcome, progress) = match firing.fired.outcome {
            Outcome::Held { run } => {
                standing(self.ledger.runs(RunFilter::Id(run), None)?.pop().map(|row| row.summary))
            }
            Outcome::Starting => self.result_of_start(firing, Duration::ZERO)?,
            _ => return Ok(Progress::None),
        };
        self.record(firing, outcome).map(|()| progress)
    }

    /// Asks for the firing's run, or launches the one that it has had approved. A thread does that,
    /// since it may fetch, and then waits for the run's setup and first check.
    pub fn start(
        &mut self,
        workflow: Option<&Workflow>,
        firing: &mut Firing,
    ) -> Result<Outcome, Failure> {
        let (host, workflow, fired) = (self.host.clone(), workflow.cloned(), firing.clone());
        self.ledger.set_firing_outcome(firing.number, &Outcome::Starting)?;
        firing.fired.outcome = Outcome::Starting;
        let (on_created, created) = mpsc::channel();
        self.threads.push(thread::spawn(move || {
            let runs = host.runs(&fired.project, Some(on_created.clone()));
            let started = runs.and_then(|mut runs| start(&mut runs, workflow.as_ref(), &fired));
            if let Err(failure) = &started {
                host.log(format_args!("{}: {failure}", run_name(&fired)));
            }
            _ = on_created.send(started);
        }));
        self.state.slow_starts.insert(firing.number, created);
        let (outcome, _) = self.result_of_start(firing, self.state.start_wait)?;
        // A plain folder fetches nothing, and the next firing there has to see that it is taken.
        let is_plain = |here: Workspace| !here.project().is_git();
        if outcome == Outcome::Starting
            && Workspace::containing(&firing.project).is_ok_and(is_plain)
        {
            return Ok(self.result_of_start(firing, Duration::MAX)?.0);
        }
        Ok(outcome)
    }

    fn result_of_start(
        &mut self,
        firing: &Firing,
        wait: Duration,
    ) -> Result<(Outcome, Progress), Failure> {
        let unknown = (Outcome::Starting, Progress::Unknown);
        let Some(created) = self.state.slow_starts.remove(&firing.number) else {
            // An earlier dispatcher asked. In this order: a keeper that is gone now has written all
            // that it ever will.
            let is_unsure = self.is_start_under_way()?;
            let run = self.run_of(firing)?;
            return Ok(if run.is_none() && is_unsure { unknown } else { standing(run) });
        };
        let failure = match created.recv_timeout(wait) {
            Ok(started) => started.err(),
            Err(RecvTimeoutError::Disconnected) => {
                Some(Failure::new("the start ended without a run"))
            }
            Err(RecvTimeoutError::Timeout) => {
                self.state.slow_starts.insert(firing.number, created);
                return Ok(unknown);
            }
        };
        let run = self.run_of(firing)?;
        let is_still_queued = run.as_ref().is_some_and(|run| run.queued_for.is_some());
        Ok(match failure {
            Some(failure) if failure.kind == FailureKind::Unreachable || is_still_queued => {
                self.postpone(firing);
                standing(run)
            }
            Some(failure) => (Outcome::Failed { reason: failure.to_string() }, Progress::Settled),
            None => standing(run),
        })
    }

    /// Holds back the firing's project for a while, as when its team's server is unreachable.
    pub fn postpone(&mut self, firing: &Firing) {
        let (name, seconds) =
            (run_name(firing), self.state.outages.note(&firing.project).as_secs());
        self.host.log(format_args!("{name}: stays queued, and is tried again in {seconds} s"));
    }

    /// Whether a keeper is alive whose run is not listed yet.
    fn is_start_under_way(&self) -> Result<bool, Failure> {
        let last = self.ledger.last_run()?.map_or(0, |run| run.0);
        for id in (1..=last).rev().take(UNDER_WAY).map(RunId) {
            let is_listed = !self.ledger.runs(RunFilter::Id(id), None)?.is_empty();
            if !is_listed && control::has_keeper(&self.host.home.run(id)) {
                return Ok(true);
            }
        }
        Ok(false)
    }

    fn run_of(&self, firing: &Firing) -> Result<Option<Summary>, Failure> {
        let rows = self.ledger.runs(RunFilter::Named(&run_name(firing)), None)?;
        let mut runs = rows.into_iter().map(|row| verified_or_listed(self.ledger, row.summary));
        Ok(runs.find(|run| {
            run.workflow.as_ref() == Some(&firing.workflow) && run.project == firing.project
        }))
    }

    /// Stores and logs an outcome that is new.
    pub fn record(&mut self, firing: &mut Firing, outcome: Outcome) -> Result<(), Failure> {
        if firing.fired.outcome != outcome {
            self.ledger.set_firing_outcome(firing.number, &outcome)?;
            let Firing { number, workflow, project, .. } = &*firing;
            self.host.log(format_args!(
                "{workflow} in {}, firing {number}: {outcome}",
                project.display()
            ));
            firing.fired.outcome = outcome;
        }
        Ok(())
    }
}

fn start(runs: &mut Runs, workflow: Option<&Workflow>, firing: &Firing) -> Result<RunId, Failure> {
    if let Some(approved) = firing.fired.outcome.run() {
        return runs.launch(approved).map(|_| approved);
    }
    let workflow = workflow.ok_or_else(|| Failure::new("it has neither a workflow nor a run"))?;
    let new = runs.fired_run(workflow, firing)?;
    Ok(runs.start(NewRun { name: Some(run_name(firing)), detach: true, ..new })?.run.spec.id)
}

/// What a firing's run, or the lack of one, makes of it.
fn standing(run: Option<Summary>) -> (Outcome, Progress) {
    let Some(Summary { id: run, queued_for, state, task, reason, .. }) = run else {
        return (Outcome::Queued, Progress::None);
    };
    match queued_for {
        Some(QueuedFor::Approval) => (Outcome::Held { run }, Progress::InInbox),
        Some(_) => (Outcome::Held { run }, Progress::Approved),
        None if state == State::Aborted && task.is_none() => {
            let reason = format!("{run} never started: {}", reason.unwrap_or_default());
            (Outcome::skipped(reason), Progress::Settled)
        }
        None => (Outcome::Started { run }, Progress::Settled),
    }
}

/// The name of a firing's run. A restarted daemon finds the run by it.
fn run_name(firing: &Firing) -> String {
    format!("{}-{}", firing.workflow, firing.number)
}
