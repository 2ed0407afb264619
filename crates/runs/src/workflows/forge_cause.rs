//! Tells what Baton did on a forge from what the person did. Both use the person's account, but each
//! of Baton's writes is in a run's record before it is made.

use baton_core::failure::Failure;
use baton_core::forge::RepoName;
use baton_core::forge_event::{Action, EventKind, ForgeEvent};
use baton_core::ids::RunId;
use baton_core::run::{Event, Run, SafeOutputKind};
use baton_ledger::{RunFilter, RunLog};
use jiff::{SignedDuration, Timestamp};

use crate::RunReader;
use crate::forge::{marker_of, result_marker};

/// How long after a run's last event CI may still report on its commit.
const RECENT: SignedDuration = SignedDuration::from_hours(48);
/// For a forge's whole seconds, and for what it does just after it has answered.
const MARGIN: SignedDuration = SignedDuration::from_secs(3);

pub enum ForgeEventCause {
    Somebody,
    Run(Box<Run>),
    /// A comment has Baton's marker, but of another machine's run.
    UnknownRun,
}

impl RunReader {
    /// `is_mine` is whether the token's user did it, and `skew` how far the forge's clock is ahead.
    pub fn cause_of(
        &self,
        event: &ForgeEvent,
        is_mine: bool,
        skew: SignedDuration,
    ) -> Result<ForgeEventCause, Failure> {
        let marker = marker_of(&event.body).filter(|_| event.event == EventKind::IssueComment);
        let may_be_own = match event.action {
            None | Some(Action::Synchronize | Action::Completed) => true,
            Some(Action::Opened | Action::Labeled | Action::ReviewRequested) => is_mine,
            _ => is_mine && marker.is_some(),
        };
        if !may_be_own {
            return Ok(ForgeEventCause::Somebody);
        }
        let time = event.occurred_at - skew;
        // Those of every project, since one's workflow can watch another's repository.
        for row in self.ledger.runs(RunFilter::All, None)? {
            let is_recent = time.duration_since(row.updated) < RECENT;
            let Some((run, writes)) = is_recent.then(|| self.writes_of(row.summary.id)).flatten()
            else {
                continue;
            };
            let is_own = |marker: &str| {
                marker == result_marker(&run) || marker.contains(&run.spec.unique_name())
            };
            if marker.map_or_else(|| writes.caused(&run, event, time), is_own) {
                return Ok(ForgeEventCause::Run(Box::new(run)));
            }
        }
        Ok(marker.map_or(ForgeEventCause::Somebody, |_| ForgeEventCause::UnknownRun))
    }

    /// `None` if its record fails verification, so that it holds up no event.
    fn writes_of(&self, id: RunId) -> Option<(Run, Writes)> {
        let (mut log, mut writes) = (RunLog::new(&self.ledger, id).ok()?, Writes::default());
        log.catch_up(&self.ledger, |it| writes.add(it.event, it.record.time)).ok()?;
        Some((log.run()?.clone(), writes))
    }
}

/// When a run was writing to its forge.
#[derive(Default)]
struct Writes {
    /// From each push until its pull request was up to date.
    publishing: Vec<Period>,
    labelling: Vec<Period>,
}

struct Period {
    from: Timestamp,
    to: Option<Timestamp>,
}

fn includes(periods: &[Period], time: Timestamp) -> bool {
    periods.iter().any(|it| it.from - MARGIN <= time && it.to.is_none_or(|to| time <= to + MARGIN))
}

fn end(periods: &mut [Period], time: Timestamp) {
    periods.iter_mut().for_each(|period| period.to = period.to.or(Some(time)));
}

impl Writes {
    fn add(&mut self, event: &Event, time: Timestamp) {
        match event {
            Event::PullRequestPushing(_) => self.publishing.push(Period { from: time, to: None }),
            Event::PullRequestUpdated | Event::PullRequestDescribed { .. } => {
                end(&mut self.publishing, time);
            }
            Event::LabelsPlanned { .. } => self.labelling.push(Period { from: time, to: None }),
            Event::SafeOutputFinished { effect: SafeOutputKind::AddLabels, .. } => {
                end(&mut self.labelling, time);
            }
            _ => {}
        }
    }

    fn caused(&self, run: &Run, event: &ForgeEvent, time: Timestamp) -> bool {
        let pull = &run.pull_request;
        let is_in = |repo: &RepoName| repo.to_string().eq_ignore_ascii_case(&event.repo);
        let is_its_branch = pull.target.as_ref().is_some_and(|target| {
            Some(&target.branch) == event.branch.as_ref()
                && (is_in(&target.repo) || is_in(&target.head_repo))
        });
        let mut pushes = pull.pushed.iter().chain(&pull.pushing);
        match event.action {
            Some(Action::Labeled) => {
                let (mut issue, label) = (run.spec.issue.iter(), event.label.as_deref());
                let mut added = run.safe_outputs.labels_added.iter().map(|it| it.to_lowercase());
                issue.any(|it| is_in(&it.repo) && Some(it.number) == event.resource.number)
                    && added.any(|it| Some(it) == label.map(str::to_lowercase))
                    && includes(&self.labelling, time)
            }
            Some(Action::Opened) => {
                is_its_branch && pull.link.iter().all(|it| Some(it.number) == event.resource.number)
            }
            // A forge asks the code's owners for a review in the name of whoever pushed.
            Some(Action::ReviewRequested) => is_its_branch && includes(&self.publishing, time),
            _ => is_its_branch && pushes.any(|push| Some(&push.commit) == event.commit.as_ref()),
        }
    }
}
