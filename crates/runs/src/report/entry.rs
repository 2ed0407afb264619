//! One run in a report: where it belongs, how large its work is, and what to do next.

use baton_core::failure::Failure;
use baton_core::ids::RunId;
use baton_core::run::{BudgetKey, Holder, ItemKind, Run, State};
use baton_core::task::ProofWords;
use baton_core::text;
use baton_ledger::InboxRow;
use baton_workspace::ChangeSize;

use crate::{RunReader, RunView, worktrees};

/// In the order in which they are shown.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Group {
    Decision,
    Failure,
    Ready,
    InReview,
    UnderWay,
    Landed,
    Aborted,
    NothingToLand,
}

impl Group {
    pub fn title(self) -> &'static str {
        match self {
            Self::Decision => "Needs your decision",
            Self::Failure => "Failed",
            Self::Ready => "Ready to land",
            Self::InReview => "In review",
            Self::UnderWay => "Under way",
            Self::Landed => "Landed",
            Self::Aborted => "Aborted, with its work kept",
            Self::NothingToLand => "Nothing to land",
        }
    }

    pub fn needs_person(self) -> bool {
        self <= Self::InReview
    }
}

pub struct ReportEntry {
    pub view: RunView,
    pub group: Group,
    /// Of its committed work. `None` in a plain folder, and once its commits are gone.
    pub size: Option<ChangeSize>,
    /// What it waits for, or why it has stopped.
    status: Option<String>,
    /// The start of the agent's answer.
    pub answer: Option<String>,
    /// How many notes it has in the inbox.
    pub notes: usize,
    pub next: Option<String>,
}

impl ReportEntry {
    /// Such as `failed: the account is disabled`.
    pub fn status_line(&self) -> Option<String> {
        let state = match self.group {
            Group::Landed => "landed as".into(),
            Group::InReview => "pull request:".into(),
            _ => format!("{}:", self.view.summary.state),
        };
        Some(format!("{state} {}", text::gist(self.status.as_ref()?, 300)))
    }

    /// Its proof, size and cost, in a few words each.
    pub fn figures(&self) -> Vec<String> {
        let run = &self.view.summary;
        let size = self.size.map(|ChangeSize { files, added, removed }| match files {
            0 => "no changes".into(),
            _ => format!("{} +{added} -{removed}", text::count(files, "file")),
        });
        // A headless engine reports its cost only when it stops.
        let nothing = if run.state.has_ended() { "$0.00" } else { "no cost reported yet" };
        let cost = run.usage.cost().unwrap_or(nothing.into());
        let figures = [
            Some(run.proof_in_brief().map_or("no check".into(), |proof| format!("proof: {proof}"))),
            size,
            Some(if run.usage.is_cost_unknown { format!("cost {cost}") } else { cost }),
            (self.notes > 0).then(|| text::count(self.notes, "note")),
        ];
        figures.into_iter().flatten().collect()
    }
}

/// What git says of a run's work.
#[derive(Default)]
struct WorkState {
    size: Option<ChangeSize>,
    /// All of it has landed, also if it was merged by hand or by a release that recorded no landing.
    has_landed: bool,
    /// A later run on its Task, unless that lacks this work.
    successor: Option<RunId>,
}

impl WorkState {
    fn read(run: &Run, later: Option<&Run>) -> Result<Self, Failure> {
        let successor = later.map(|later| later.spec.id);
        let Some((worktree, base)) = run.spec.worktree.as_ref().zip(run.work.base.as_ref()) else {
            return Ok(Self { successor, ..Self::default() });
        };
        let checkout = worktrees::checkout(&run.spec);
        let tip = worktrees::last_commit(run, worktree, &checkout)?;
        let size = checkout.size_between(base, &tip)?;
        let merged_in = run.pull_request.merged_in.iter().map(|merged| &merged.work);
        // Somebody may have committed on its branch since.
        let mut has_landed = run.work.landed.is_some()
            && !checkout.is_unreachable_from(&tip, run.work.landed_work.iter().chain(merged_in))?;
        if !has_landed
            && size.files > 0
            && run.state().has_ended()
            && let Some(head) = checkout.head()?
        {
            has_landed = checkout.has_landed(&head, &tip)?;
        }
        let starts = later.and_then(|later| later.spec.worktree.as_ref()).map(|it| &it.base);
        let is_left_out =
            starts.is_some() && size.files > 0 && checkout.is_unreachable_from(&tip, starts)?;
        Ok(Self { size: Some(size), has_landed, successor: successor.filter(|_| !is_left_out) })
    }
}

impl RunReader {
    /// `successor` is a later run on the same Task. A run that can't be read is a failure.
    pub(super) fn report_entry(
        &self,
        listed: RunView,
        items: Vec<InboxRow>,
        successor: Option<RunId>,
    ) -> ReportEntry {
        let (id, notes) =
            (listed.summary.id, items.iter().filter(|it| it.kind == ItemKind::Note).count());
        let (view, run) = match self.show(id) {
            Ok(shown) => shown,
            Err(failure) => {
                let (status, next) = (Some(failure.message), Some("lk doctor".into()));
                return ReportEntry {
                    view: listed,
                    group: Group::Failure,
                    size: None,
                    status,
                    answer: None,
                    notes,
                    next,
                };
            }
        };
        let later = successor.and_then(|later| self.read(later).ok());
        // Once its commits are gone, only the record can tell.
        let recorded = WorkState { size: None, has_landed: run.work.landed.is_some(), successor };
        let work = WorkState::read(&run, later.as_ref()).unwrap_or(recorded);
        let question = items.iter().find(|item| item.kind != ItemKind::Note);
        let (group, status, next) = match question {
            Some(item) => (
                Group::Decision,
                Some(item.summary.clone()),
                Some(format!("lk inbox {}", item.seq)),
            ),
            None if !run.state().has_ended() => not_ended(&run),
            None => ended(&view, &run, &work),
        };
        let answer = run.dialogue.latest.text().map(first_line);
        ReportEntry { view, group, size: work.size, status, answer, notes, next }
    }
}

/// The first line that is no Markdown heading, or else the heading's words.
fn first_line(answer: &str) -> String {
    let mut lines = answer.lines().map(str::trim).filter(|line| !line.is_empty());
    let line = lines.clone().find(|line| !line.starts_with('#')).or(lines.next());
    text::gist(&line.unwrap_or_default().trim_start_matches('#').replace("**", ""), 300)
}

/// A run's group, its status and the next command.
type Classification = (Group, Option<String>, Option<String>);

fn not_ended(run: &Run) -> Classification {
    let (reason, command) =
        (run.status.reason.clone(), |verb| Some(format!("lk {verb} {}", run.spec.id)));
    match run.state() {
        State::TakenOver => {
            (Group::Decision, Some("you have taken it over".into()), command("hand-back"))
        }
        State::Paused if run.status.resume_at.is_none() => {
            (Group::Decision, reason, command("resume"))
        }
        State::Running if run.conversation.turn == Holder::Person => {
            (Group::Decision, Some("it is your turn, in its pane".into()), command("show"))
        }
        State::Queued => (Group::UnderWay, reason, command("show")),
        _ => (Group::UnderWay, reason, command("logs -f")),
    }
}

fn ended(view: &RunView, run: &Run, work: &WorkState) -> Classification {
    let (id, known, state) = (run.spec.id, &run.pull_request, run.state());
    let (reason, command) = (run.status.reason.clone(), |verb| Some(format!("lk {verb} {id}")));
    let clean =
        command("clean").filter(|_| run.spec.worktree.is_some() && run.spec.workdir.exists());
    let has_work = work.size.is_some_and(|size| size.files > 0);
    if work.has_landed {
        return (
            Group::Landed,
            run.work.landed.as_ref().map(|commit| commit.short().into()),
            clean,
        );
    }
    if let Some(later) = work.successor {
        return (Group::NothingToLand, Some(format!("{later} went on with its Task")), clean);
    }
    match state {
        State::Failed | State::Interrupted => {
            let raised = run
                .budget
                .spent(&BudgetKey::ALL, &run.usage)
                .map(|key| format!(" --budget {key}={}", run.budget.doubled(key)));
            (Group::Failure, reason, Some(format!("lk resume {id}{}", raised.unwrap_or_default())))
        }
        _ if view.summary.has_failed_since_completion() => (
            Group::Failure,
            view.summary.check.as_ref().and_then(|it| it.failure.clone()),
            command("show"),
        ),
        _ if has_work && let Some(problem) = &known.problem => {
            (Group::Failure, Some(problem.cause.clone()), command("pr"))
        }
        _ if let Some(link) = known.link.as_ref().filter(|_| known.is_open()) => {
            (Group::InReview, Some(link.url.clone()), command("pr"))
        }
        State::Aborted if has_work => (Group::Aborted, reason, command("diff")),
        _ if has_work => {
            let is_good = view
                .summary
                .proof
                .as_ref()
                .is_some_and(|it| ProofWords::new(it, "present").is_good);
            let status = known.link.as_ref().map(ToString::to_string);
            (
                Group::Ready,
                status,
                command(if is_good || run.goal.is_none() { "land" } else { "show" }),
            )
        }
        _ => (
            Group::NothingToLand,
            reason.filter(|_| state == State::Aborted),
            clean.or(command("show")),
        ),
    }
}
