//! From recorded firings to runs, within each workflow's limits.

use std::collections::BTreeMap;
use std::sync::mpsc;
use std::thread;

use baton_config::workflow::{self, OnLimit, Workflow};
use baton_core::failure::Failure;
use baton_core::failure::FailureKind;
use baton_core::ids::RunId;
use baton_core::project::Project;
use baton_core::run::State;
use baton_keeper::control;
use baton_ledger::firings::{Firing, Outcome};
use baton_ledger::{Ledger, RunFilter};
use baton_runs::workflows::{WorkflowUsage, new_run};
use baton_runs::{NewRun, TriggerEvent, conflicting_run, verified_or_listed};
use baton_workspace::Workspace;

use crate::context::DaemonContext;
use crate::outages::Outages;

/// How many firings of one workflow may wait.
const MAX_QUEUED: usize = 20;
/// How many of the latest run numbers may belong to a start that is under way.
const UNDER_WAY: usize = 50;

/// What still waits after a round.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Backlog {
    Nothing,
    Queued,
    /// An earlier daemon asked for a run, and it is not yet known whether that came about.
    Starting,
}

pub fn dispatch(
    host: &DaemonContext,
    ledger: &mut Ledger,
    outages: &mut Outages,
) -> Result<Backlog, Failure> {
    ledger.wait_for_writer()?;
    let mut queues = BTreeMap::<_, Vec<_>>::new();
    for firing in ledger.open_firings()? {
        queues.entry((firing.project.clone(), firing.workflow.clone())).or_default().push(firing);
    }
    if !queues.is_empty() {
        // A run whose keeper has died must not keep its place.
        host.recover()?;
    }
    outages.review(|project| queues.keys().any(|(root, _)| root == project));
    let mut dispatcher = Dispatcher { host, ledger, outages };
    queues
        .values()
        .try_fold(Backlog::Nothing, |backlog, queue| Ok(backlog.max(dispatcher.serve(queue)?)))
}

struct Dispatcher<'a> {
    host: &'a DaemonContext,
    ledger: &'a mut Ledger,
    outages: &'a mut Outages,
}

impl Dispatcher<'_> {
    /// One workflow's open firings, the oldest first.
    fn serve(&mut self, queue: &[Firing]) -> Result<Backlog, Failure> {
        let found = self.trusted(&queue[0]);
        let mut waiting: Vec<&Firing> = Vec::new();
        for (index, firing) in queue.iter().enumerate() {
            if firing.fired.outcome == Outcome::Starting {
                // In this order: a keeper that is gone now has written all that it ever will.
                let is_unsure = self.is_start_under_way()?;
                if let Some(run) = self.run_of(firing)? {
                    self.set_firing_outcome(firing, Outcome::Started { run })?;
                    continue;
                } else if is_unsure {
                    return Ok(Backlog::Starting);
                }
                self.ledger.set_firing_outcome(firing.number, &Outcome::Queued)?;
            }
            let outcome = match &found {
                Err(reason) => skipped(reason),
                Ok((project, workflow)) => {
                    let is_last = index + 1 == queue.len();
                    match self.decide(project, workflow, firing, &waiting, is_last) {
                        Ok(outcome) => outcome,
                        Err(failure) if failure.kind == FailureKind::Unreachable => {
                            self.postpone(firing)?
                        }
                        Err(failure) => Outcome::Failed { reason: failure.to_string() },
                    }
                }
            };
            match outcome {
                Outcome::Queued => waiting.push(firing),
                outcome => self.set_firing_outcome(firing, outcome)?,
            }
        }
        Ok(if waiting.is_empty() { Backlog::Nothing } else { Backlog::Queued })
    }

    /// Keeps a firing queued while the team's server is unreachable.
    fn postpone(&mut self, firing: &Firing) -> Result<Outcome, Failure> {
        self.ledger.set_firing_outcome(firing.number, &Outcome::Queued)?;
        let seconds = self.outages.note(&firing.project).as_secs();
        self.host.log(format_args!(
            "{}: stays queued, and is tried again in {seconds} s",
            run_name(firing)
        ));
        Ok(Outcome::Queued)
    }

    /// The workflow as its file has it now, or why that may not run.
    fn trusted(&self, firing: &Firing) -> Result<(Project, Workflow), Failure> {
        let project = Workspace::containing(&firing.project)?.project().clone();
        let written = workflow::find(&self.host.home, &project, &firing.workflow)?;
        if !written.trusted {
            return Err(Failure::new("its file is not trusted as it is now").hint("lk trust"));
        }
        Ok((project, written.workflow?))
    }

    fn decide(
        &mut self,
        project: &Project,
        workflow: &Workflow,
        firing: &Firing,
        waiting: &[&Firing],
        is_last: bool,
    ) -> Result<Outcome, Failure> {
        let load = WorkflowUsage::read(self.ledger, project, &workflow.name)?;
        if let Some(reason) = load.spent(workflow) {
            return Ok(skipped(reason));
        }
        let is_free = match (workflow.concurrency.on_limit, load.full(workflow)) {
            (OnLimit::Skip, Some(reason)) => return Ok(skipped(reason)),
            (OnLimit::Replace, _) if !is_last => return Ok(skipped("a later firing replaced it")),
            (OnLimit::Replace, Some(_)) => self.make_room(project, workflow, &load)?,
            (_, full) => full.is_none(),
        };
        let is_next = waiting.is_empty() && !self.outages.holds_back(&firing.project);
        if is_free && is_next && conflicting_run(self.ledger, project, None)?.is_none() {
            return self.start(workflow, firing).map(|run| Outcome::Started { run });
        }
        let is_timed =
            |firing: &Firing| matches!(TriggerEvent::of(firing), Ok(TriggerEvent::Schedule { .. }));
        Ok(match waiting.iter().find(|earlier| is_timed(earlier) && is_timed(firing)) {
            Some(earlier) => skipped(format_args!("firing {} is still queued", earlier.number)),
            None if waiting.len() < MAX_QUEUED => Outcome::Queued,
            None => skipped(format_args!("{MAX_QUEUED} firings are queued already")),
        })
    }

    /// Aborts the oldest runs that triggers started. One that the person started or holds is theirs.
    fn make_room(
        &self,
        project: &Project,
        workflow: &Workflow,
        load: &WorkflowUsage,
    ) -> Result<bool, Failure> {
        let max = workflow.concurrency.max.unwrap_or(u64::MAX);
        let excess = (load.active.len() as u64 + 1).saturating_sub(max) as usize;
        let firings = self.ledger.firings(&project.root, &workflow.name, u32::MAX)?;
        let was_fired = |run| firings.iter().any(|f| f.fired.outcome == Outcome::Started { run });
        let ours =
            load.active.iter().filter(|run| run.state != State::TakenOver && was_fired(run.id));
        let to_abort: Vec<_> = ours.take(excess).map(|run| run.id).collect();
        if to_abort.len() < excess {
            return Ok(false);
        }
        let mut runs = self.host.runs(&project.root, None)?;
        for id in to_abort {
            match runs.replace(id) {
                Ok(_) => self.host.log(format_args!("aborted {id}, to replace it")),
                Err(_) if runs.read(id)?.state().has_ended() => {}
                Err(failure) => return Err(failure),
            }
        }
        Ok(true)
    }

    /// Returns once the run exists. Its setup and first check can take long, so a thread waits for them.
    fn start(&mut self, workflow: &Workflow, firing: &Firing) -> Result<RunId, Failure> {
        self.ledger.set_firing_outcome(firing.number, &Outcome::Starting)?;
        let name = run_name(firing);
        let new = new_run(workflow, &TriggerEvent::of(firing)?, firing.fired.depth);
        let new = NewRun { name: Some(name.clone()), detach: true, ..new };
        let (host, root, (on_created, created)) =
            (self.host.clone(), firing.project.clone(), mpsc::channel());
        thread::spawn(move || {
            let started =
                host.runs(&root, Some(on_created.clone())).and_then(|mut runs| runs.start(new));
            if let Err(failure) = started {
                host.log(format_args!("{name}: {failure}"));
                _ = on_created.send(Err(failure));
            }
        });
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

    fn run_of(&self, firing: &Firing) -> Result<Option<RunId>, Failure> {
        let rows = self.ledger.runs(RunFilter::Named(&run_name(firing)), None)?;
        let mut runs = rows.into_iter().map(|row| verified_or_listed(self.ledger, row.summary));
        let run = runs.find(|run| {
            run.workflow.as_ref() == Some(&firing.workflow) && run.project == firing.project
        });
        Ok(run.map(|run| run.id))
    }

    fn set_firing_outcome(&mut self, firing: &Firing, outcome: Outcome) -> Result<(), Failure> {
        self.ledger.set_firing_outcome(firing.number, &outcome)?;
        let Firing { number, workflow, project, .. } = firing;
        self.host
            .log(format_args!("{workflow} in {}, firing {number}: {outcome}", project.display()));
        Ok(())
    }
}

/// The name of a firing's run. A restarted daemon finds the run by it.
fn run_name(firing: &Firing) -> String {
    format!("{}-{}", firing.workflow, firing.number)
}

fn skipped(reason: impl ToString) -> Outcome {
    Outcome::Skipped { reason: reason.to_string() }
}
