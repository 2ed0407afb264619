//! Starting a firing's run once, also across a crash, and recording what became of a firing.

use std::sync::mpsc;
use std::thread::{self, JoinHandle};

use baton_config::workflow::Workflow;
use baton_core::failure::Failure;
use baton_core::ids::RunId;
use baton_core::run::{QueuedFor, State, Summary};
use baton_keeper::control;
use baton_ledger::firings::{Firing, Outcome};
use baton_ledger::{Ledger, RunFilter};
use baton_runs::{NewRun, Runs, verified_or_listed};

use crate::context::DaemonContext;

/// How many of the latest run numbers may belong to a start that is under way.
const UNDER_WAY: usize = 50;

pub struct Starter<'a> {
    pub host: &'a DaemonContext,
    pub ledger: &'a mut Ledger,
    pub threads: Vec<JoinHandle<()>>,
    has_recovered: bool,
}

/// Where a firing's run stands.
pub enum Progress {
    /// It has no run.
    None,
    /// An earlier dispatcher asked for a run, and it is not yet known whether that came about.
    Unknown,
    InInbox,
    Approved,
    /// The firing is closed.
    Settled,
}

impl<'a> Starter<'a> {
    pub fn new(host: &'a DaemonContext, ledger: &'a mut Ledger) -> Self {
        Self { host, ledger, threads: Vec::new(), has_recovered: false }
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
        let run = match firing.fired.outcome {
            Outcome::Held { run } => {
                self.ledger.runs(RunFilter::Id(run), None)?.pop().map(|row| row.summary)
            }
            Outcome::Starting => {
                // In this order: a keeper that is gone now has written all that it ever will.
                let is_unsure = self.is_start_under_way()?;
                let run = self.run_of(firing)?;
                if run.is_none() && is_unsure {
                    return Ok(Progress::Unknown);
                }
                run
            }
            _ => return Ok(Progress::None),
        };
        let Some(Summary { id: run, queued_for, state, task, reason, .. }) = run else {
            return self.record(firing, Outcome::Queued).map(|()| Progress::None);
        };
        let (outcome, progress) = match queued_for {
            Some(QueuedFor::Approval) => (Outcome::Held { run }, Progress::InInbox),
            Some(_) => (Outcome::Held { run }, Progress::Approved),
            None if state == State::Aborted && task.is_none() => {
                let reason = format!("{run} never started: {}", reason.unwrap_or_default());
                (Outcome::skipped(reason), Progress::Settled)
            }
            None => (Outcome::Started { run }, Progress::Settled),
        };
        self.record(firing, outcome).map(|()| progress)
    }

    /// Asks for the firing's run, or launches the one that it has had approved.
    pub fn start(
        &mut self,
        workflow: Option<&Workflow>,
        firing: &mut Firing,
    ) -> Result<Outcome, Failure> {
        let (Some(workflow), None) = (workflow, firing.fired.outcome.run()) else {
            return self.launch(firing);
        };
        self.ledger.set_firing_outcome(firing.number, &Outcome::Starting)?;
        firing.fired.outcome = Outcome::Starting;
        let (workflow, fired, name) = (workflow.clone(), firing.clone(), run_name(firing));
        let run = self.in_thread(firing, move |runs| {
            let new = runs.fired_run(&workflow, &fired)?;
            runs.start(NewRun { name: Some(name), detach: true, ..new })
        })?;
        let row = self.ledger.runs(RunFilter::Id(run), None)?.pop();
        let is_held = row.is_some_and(|row| row.summary.queued_for.is_some());
        Ok(if is_held { Outcome::Held { run } } else { Outcome::Started { run } })
    }

    fn launch(&mut self, firing: &Firing) -> Result<Outcome, Failure> {
        let run = firing.fired.outcome.run().ok_or_else(|| Failure::new("it has no run"))?;
        self.in_thread(firing, move |runs| runs.launch(run))?;
        Ok(Outcome::Started { run })
    }

    /// Returns once the run is recorded. Its setup and first check can take long, so a thread waits
    /// for them.
    fn in_thread(
        &mut self,
        firing: &Firing,
        start: impl FnOnce(&mut Runs) -> Result<baton_runs::Outcome, Failure> + Send + 'static,
    ) -> Result<RunId, Failure> {
        let (host, root, name) = (self.host.clone(), firing.project.clone(), run_name(firing));
        let (on_created, created) = mpsc::channel();
        self.threads.push(thread::spawn(move || {
            let runs = host.runs(&root, Some(on_created.clone()));
            let started = runs.and_then(|mut runs| start(&mut runs)).map(|it| it.run.spec.id);
            started.as_ref().err().iter().for_each(|it| host.log(format_args!("{name}: {it}")));
            _ = on_created.send(started);
        }));
        created.recv().unwrap_or_else(|_| Err(Failure::new("the start ended without a run")))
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

/// The name of a firing's run. A restarted daemon finds the run by it.
pub fn run_name(firing: &Firing) -> String {
    format!("{}-{}", firing.workflow, firing.number)
}
