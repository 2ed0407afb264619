//! One workflow's open firings: which are skipped, held, merged, started or left waiting.

use std::time::Duration;

use baton_config::workflow::{self, Coalesce, OnLimit, Switch, Workflow};
use baton_core::failure::{Failure, FailureKind};
use baton_core::project::Project;
use baton_core::run::State;
use baton_ledger::firings::{Firing, Outcome};
use baton_runs::workflows::WorkflowUsage;
use baton_runs::{Runs, TriggerEvent, conflicting_run};
use baton_workspace::Workspace;

use super::coalesce;
use super::starter::{Progress, Starter};
use crate::due::{DEBOUNCE, MAX_SLEEP};

/// How many firings of one workflow may wait for room, and how many in the inbox.
const MAX_QUEUED: usize = 20;
/// The same for events from elsewhere, where no later one makes up for one that is skipped.
const MAX_REMOTE_QUEUED: usize = 500;

pub struct Queue<'a, 'b> {
    starter: &'a mut Starter<'b>,
    runs: Runs,
    project: Project,
    workflow: Workflow,
    in_inbox: Vec<Firing>,
    waiting: Vec<Firing>,
    again: Option<Duration>,
}

impl<'a, 'b> Queue<'a, 'b> {
    /// Takes the firings, the oldest first, and returns when to look at them again.
    pub fn serve(
        starter: &'a mut Starter<'b>,
        firings: Vec<Firing>,
    ) -> Result<Option<Duration>, Failure> {
        let (mut open, mut in_inbox) = (Vec::new(), Vec::new());
        for mut firing in firings {
            match starter.catch_up(&mut firing)? {
                Progress::Unknown => return Ok(Some(DEBOUNCE)),
                Progress::InInbox => in_inbox.push(firing),
                Progress::None | Progress::Approved => open.push(firing),
                Progress::Settled => {}
            }
        }
        if !Switch::all(&starter.host.home).is_on() {
            open.retain(is_approved);
        }
        let Some(first) = open.first() else { return Ok(None) };
        starter.recover_once()?;
        let (project, workflow) = match usable(starter, first) {
            Ok(found) => found,
            Err(reason) => {
                let trusted = as_trusted(starter, first);
                for mut firing in open.extract_if(.., |it| !is_approved(it)) {
                    starter.record(&mut firing, Outcome::skipped(&reason))?;
                }
                // An approved run has all that it needs from the file as it was, but for its limits.
                match trusted.filter(|_| !open.is_empty()) {
                    Some(found) => found,
                    None => return start_without_limits(starter, open).map(|()| None),
                }
            }
        };
        let (runs, waiting) = (starter.host.runs(&project.root, None)?, Vec::new());
        let mut queue = Self { starter, runs, project, workflow, in_inbox, waiting, again: None };
        let mut admitted = Vec::new();
        for mut firing in open {
            let outcome = queue.admit(&mut firing).transpose();
            match outcome {
                Some(outcome) => queue.settle(firing, Outcome::Queued, outcome)?,
                None => admitted.push(firing),
            }
        }
        while !admitted.is_empty() {
            let mut firing = admitted.remove(0);
            if !queue.merge(&firing, &mut admitted)? {
                let before = firing.fired.outcome.clone();
                let outcome = queue.decide(&mut firing, admitted.is_empty());
                queue.settle(firing, before, outcome)?;
            }
        }
        // A keeper that is killed writes nothing.
        Ok(queue.again.into_iter().chain(queue.waiting.first().map(|_| MAX_SLEEP)).min())
    }

    /// The outcome of a firing that takes no place in the queue. This comes first, so that such a
    /// one never replaces another or stands for it.
    fn admit(&mut self, firing: &mut Firing) -> Result<Option<Outcome>, Failure> {
        if is_approved(firing) {
            return Ok(None);
        }
        let (event, workflow) = (TriggerEvent::of(firing)?, &self.workflow);
        if !Switch::of(&self.starter.host.home, &self.project.root, &workflow.name).is_on() {
            return Ok(Some(Outcome::skipped(format_args!(
                "it is disabled (lk enable {})",
                workflow.name
            ))));
        }
        let fields = event.fields(&firing.fired.trigger, &workflow.name);
        if let Some(reason) = workflow.condition.as_ref().and_then(|it| it.refusal(&fields)) {
            return Ok(Some(Outcome::skipped(reason)));
        }
        if self.runs.hold_reason(workflow, &event, &self.project).is_none() {
            return Ok(None);
        }
        let refusal = self.usage()?.spent(workflow);
        match refusal.or(self.crowding(&self.in_inbox, &event, "in the inbox", MAX_QUEUED)) {
            Some(reason) => Ok(Some(Outcome::skipped(reason))),
            None if self.starter.state.outages.holds_back(&firing.project) => {
                Ok(Some(Outcome::Queued))
            }
            None => self.starter.start(Some(workflow), firing).map(Some),
        }
    }

    /// Hands a firing over to one of the `later` ones, if the workflow asks for that.
    fn merge(&mut self, firing: &Firing, later: &mut [Firing]) -> Result<bool, Failure> {
        let kind = &firing.fired.trigger["type"];
        let like =
            later.iter_mut().find(|it| it.fired.trigger["type"] == *kind && !is_approved(it));
        let Some(like) = like.filter(|_| !is_approved(firing)) else { return Ok(false) };
        let is_gathered =
            coalesce::window_left(self.starter.ledger, &self.workflow, firing)?.is_some();
        let is_outdated =
            kind.as_str().and_then(|it| self.workflow.coalesce(it)) == Some(Coalesce::Latest);
        if is_gathered || is_outdated {
            coalesce::merge(self.starter.ledger, firing, like, is_gathered)?;
        }
        Ok(is_gathered || is_outdated)
    }

    fn decide(&mut self, firing: &mut Firing, is_last: bool) -> Result<Outcome, Failure> {
        let (usage, waits) = (self.usage()?, firing.fired.outcome.clone());
        // What the person has approved is never skipped.
        let is_approved = is_approved(firing);
        if let Some(reason) = usage.spent(&self.workflow) {
            return Ok(if is_approved { waits } else { Outcome::skipped(reason) });
        }
        let window = coalesce::window_left(self.starter.ledger, &self.workflow, firing)?;
        if let Some(left) = window.filter(|_| !is_approved) {
            self.again = Some(left);
            return Ok(waits);
        }
        let is_free = match (self.workflow.concurrency.on_limit, usage.full(&self.workflow)) {
            (OnLimit::Skip, Some(reason)) if !is_approved => return Ok(Outcome::skipped(reason)),
            (OnLimit::Replace, _) if !is_last && !is_approved => {
                return Ok(Outcome::skipped("a later firing replaced it"));
            }
            (OnLimit::Replace, Some(_)) if is_last => self.make_room(&usage)?,
            (_, full) => full.is_none(),
        };
        // A firing that only waits for its window holds up no other kind.
        let is_behind = (self.waiting.iter())
            .any(|it| self.again.is_none() || it.fired.outcome == Outcome::Starting);
        if is_free
            && !is_behind
            && !self.starter.state.outages.holds_back(&firing.project)
            && conflicting_run(self.starter.ledger, &self.project, None)?.is_none()
        {
            return self.starter.start(Some(&self.workflow), firing);
        }
        let event = TriggerEvent::of(firing)?;
        let limit = if event.is_remote() { MAX_REMOTE_QUEUED } else { MAX_QUEUED };
        let refusal =
            self.crowding(&self.waiting, &event, "queued", limit).filter(|_| !is_approved);
        Ok(refusal.map_or(waits, Outcome::skipped))
    }

    /// Says why, if there is no room for one more among the firings that are in this `state`.
    fn crowding(
        &self,
        others: &[Firing],
        event: &TriggerEvent,
        state: &str,
        limit: usize,
    ) -> Option<String> {
        let kind = event.type_name();
        let is_timed = matches!(event, TriggerEvent::Schedule { .. });
        let one_will_do = is_timed && self.workflow.coalesce(kind) != Some(Coalesce::All);
        match others.iter().find(|it| one_will_do && it.fired.trigger["type"] == kind) {
            Some(earlier) => Some(format!("firing {} is still {state}", earlier.number)),
            None => (others.len() >= limit).then(|| format!("{limit} firings are {state} already")),
        }
    }

    /// `before` is the firing's outcome before it was decided.
    fn settle(
        &mut self,
        mut firing: Firing,
        before: Outcome,
        decided: Result<Outcome, Failure>,
    ) -> Result<(), Failure> {
        let was_approved = before.run().is_some();
        let outcome = match decided {
            Err(failure) if failure.kind == FailureKind::Unreachable => {
                self.starter.postpone(&firing);
                before
            }
            decided => decided.unwrap_or_else(failed),
        };
        self.starter.record(&mut firing, outcome)?;
        match firing.fired.outcome {
            Outcome::Held { .. } if !was_approved => self.in_inbox.push(firing),
            Outcome::Held { .. } | Outcome::Queued | Outcome::Starting => self.waiting.push(firing),
            _ => {}
        }
        Ok(())
    }

    fn usage(&self) -> Result<WorkflowUsage, Failure> {
        WorkflowUsage::read(self.starter.ledger, &self.project, &self.workflow.name)
    }

    /// Aborts the oldest runs that triggers started. One that the person started or holds is theirs.
    fn make_room(&mut self, usage: &WorkflowUsage) -> Result<bool, Failure> {
        let (host, root) = (self.starter.host, &self.project.root);
        let max = self.workflow.concurrency.max.unwrap_or(u64::MAX);
        let excess = (usage.active.len() as u64 + 1).saturating_sub(max) as usize;
        let firings = self.starter.ledger.firings(root, &self.workflow.name, u32::MAX)?;
        let was_fired = |run| firings.iter().any(|f| f.fired.outcome == Outcome::Started { run });
        let ours =
            usage.active.iter().filter(|run| run.state != State::TakenOver && was_fired(run.id));
        let to_abort: Vec<_> = ours.take(excess).map(|run| run.id).collect();
        if to_abort.len() < excess {
            return Ok(false);
        }
        for id in to_abort {
            match self.runs.replace(id) {
                Ok(_) => host.log(format_args!("aborted {id}, to replace it")),
                Err(_) if self.runs.read(id)?.state().has_ended() => {}
                Err(failure) => return Err(failure),
            }
        }
        Ok(true)
    }
}

/// The firing's workflow as its file has it now, or why that may not run.
fn usable(starter: &Starter<'_>, firing: &Firing) -> Result<(Project, Workflow), Failure> {
    let project = Workspace::containing(&firing.project)?.project().clone();
    let written = workflow::find(&starter.host.home, &project, &firing.workflow)?;
    if !written.trusted {
        return Err(Failure::new("its file is not trusted as it is now").hint("lk trust"));
    }
    let workflow = written.workflow?;
    workflow.block().map_or(Ok((project, workflow)), |why| Err(Failure::new(why)))
}

fn as_trusted(starter: &Starter<'_>, firing: &Firing) -> Option<(Project, Workflow)> {
    let project = Workspace::containing(&firing.project).ok()?.project().clone();
    let workflow = workflow::as_trusted(&starter.host.home, &project, &firing.workflow)?;
    Some((project, workflow))
}

fn start_without_limits(starter: &mut Starter<'_>, approved: Vec<Firing>) -> Result<(), Failure> {
    for mut firing in approved {
        if !starter.state.outages.holds_back(&firing.project) {
            let outcome = starter.start(None, &mut firing).unwrap_or_else(failed);
            starter.record(&mut firing, outcome)?;
        }
    }
    Ok(())
}

/// Only for a firing that is known not to be in the inbox.
fn is_approved(firing: &Firing) -> bool {
    matches!(firing.fired.outcome, Outcome::Held { .. })
}

fn failed(failure: Failure) -> Outcome {
    Outcome::Failed { reason: failure.to_string() }
}
