//! One run: as it starts, as it stands, and as it ends.

use baton::output::{BAD, BOLD, DIM};
use baton_core::failure::Failure;
use baton_core::launch::{FloorLevel, TerminalKind};
use baton_core::run::{BudgetKey, Holder, QueuedFor, Run, State, notes};
use baton_core::task::FAILED_SINCE_COMPLETION;
use baton_core::text::one_line;
use baton_ledger::InboxRow;
use baton_runs::RunView;
use jiff::tz::TimeZone;

use super::proof::proof;
use super::{field, indented, labelled, state};

fn location(run: &Run) -> String {
    let workdir = one_line(&run.spec.workdir.to_string_lossy()).into_owned();
    match &run.spec.worktree {
        Some(worktree) => format!("on branch {}, in {workdir}", worktree.branch),
        None => format!("in place, in {workdir}"),
    }
}

pub fn started(run: &Run) -> String {
    match run.queued.as_ref().map(|queued| queued.waits_for) {
        Some(waits_for @ QueuedFor::Run(earlier)) => {
            return format!(
                "Queued: {waits_for}. If {earlier} fails, is aborted or uses up its budget, this \
                 run fails too."
            );
        }
        Some(waits_for) => return format!("Queued: {waits_for}."),
        None => {}
    }
    let task = run.outbox.task.map(|task| format!(" on Task {task}")).unwrap_or_default();
    let weaker = run.conversation.floor.filter(|level| *level == FloorLevel::Gate);
    let floor = weaker
        .map(|level| format!(" It has {}; `lk doctor` says why.", level.protection()))
        .unwrap_or_default();
    let folder = run.spec.subfolder().map(|folder| folder.to_string_lossy());
    let folder = folder.map(|it| format!("\nIt begins in {}", one_line(&it))).unwrap_or_default();
    format!("Started {}{task}.{floor}\nThe agent works {}{folder}", run.spec.mode, location(run))
}

fn status_line(run: &Run) -> String {
    let turn = match (run.state(), run.conversation.turn) {
        (State::Running, Holder::Person) => Some("your turn"),
        _ => None,
    };
    let reason =
        run.status.reason.as_deref().or(turn).map(|reason| format!(": {}", one_line(reason)));
    format!("{}{}{}", state(run.state()), reason.unwrap_or_default(), resume_time(run))
}

/// When a parked run goes on, as the end of a sentence. Empty for any other run.
pub fn resume_time(run: &Run) -> String {
    let local = |at| TimeZone::system().to_datetime(at).strftime("%a %H:%M:%S").to_string();
    run.status
        .resume_at
        .map(|at| format!("; it goes on by itself at {}", local(at)))
        .unwrap_or_default()
}

/// What the keeper's own check found and proved, and what has not reached the team's server.
pub fn findings(view: &RunView, run: &Run) -> Vec<String> {
    let mut fields = Vec::new();
    if let Some(report) = &view.summary.check {
        let since = if view.pass_is_outdated { "; files have changed since" } else { "" };
        let files = &report.changed_test_files;
        let has_looked = run.goal.as_ref().is_some_and(|goal| goal.last.is_some());
        let unchanged = has_looked && !view.pass_is_outdated && files.is_empty();
        // With no commit to read, a test inside a source file goes unseen.
        let how = if run.spec.worktree.is_none() { ", going by their names" } else { "" };
        let none = || format!("none changed, nor the check's configuration{how}");
        fields.extend([
            ("check", Some(report.command.clone())),
            ("baseline", report.baseline.clone()),
            ("last result", report.result.clone().map(|result| result + since)),
            ("test files", unchanged.then(none)),
        ]);
        fields.extend(files.iter().map(|file| ("test files", Some(notes::file_line(file)))));
    }
    let mut lines: Vec<_> = fields.into_iter().filter_map(field).collect();
    let has_failed = view.summary.has_failed_since_completion();
    if has_failed {
        lines.push(labelled("proof", &format!("{BAD}no proof{BAD:#}: {FAILED_SINCE_COMPLETION}")));
    }
    if let Some(report) = &view.summary.proof {
        let (headline, below) = proof(report, "present");
        lines.push(labelled(if has_failed { "earlier" } else { "proof" }, &headline));
        lines.extend(below);
    }
    let known = &run.pull_request;
    let followed = if known.following.is_some() { ", followed" } else { "" };
    let fields = [
        ("pull request", known.link.as_ref().map(|link| format!("{link}{followed}"))),
        ("problem", known.problem.as_ref().map(|problem| problem.cause.clone())),
        ("landed", run.work.landed.as_ref().map(|commit| format!("as {}", commit.short()))),
    ];
    lines.extend(fields.into_iter().filter_map(field));
    let unread = view.summary.unread_guidance.iter();
    lines.extend(unread.filter_map(|text| field(("unread", Some(text.clone())))));
    lines.extend(field(("not shared", run.unshared())));
    lines
}

fn next(run: &Run) -> Option<String> {
    let id = run.spec.id;
    if let Err(unstarted) = run.require_started() {
        return unstarted.hint.filter(|_| run.state() != State::Aborted);
    }
    Some(match run.state() {
        State::Waiting => "`lk inbox` shows what it waits for".into(),
        State::TakenOver if run.conversation.engine.is_some() => {
            format!("`lk hand-back {id}` returns it to the agent")
        }
        State::TakenOver => format!(
            "`lk take-over {id}` opens it again; `lk hand-back {id}` returns it to the agent"
        ),
        State::Interrupted if let Some(key) = run.budget.spent(&BudgetKey::ALL, &run.usage) => {
            format!("`lk resume {id} --budget {key}={}` continues it", run.budget.doubled(key))
        }
        State::Queued | State::Paused | State::Interrupted | State::Failed => {
            format!("`lk resume {id}` continues it")
        }
        State::Completed | State::Aborted if run.work.landed.is_some() => {
            run.spec.workdir.exists().then(|| format!("`lk clean {id}` removes its worktree"))?
        }
        State::Completed | State::Aborted if run.pull_request.is_open() => {
            let is_manual = run.pull_request.following.is_none();
            is_manual.then(|| format!("`lk pr {id}` brings its pull request up to date; with `--follow` the agent answers reviews"))?
        }
        State::Completed | State::Aborted => has_work(run)
            .then(|| format!("`lk diff {id}` shows its work; `lk land {id}` merges it"))?,
        State::Running => return None,
    })
}

fn has_work(run: &Run) -> bool {
    run.work.base != run.work.last_commit
}

pub fn ended(view: &RunView, run: &Run) -> String {
    let next = next(run).map(|next| format!("\n{next}.")).unwrap_or_default();
    let check: String = findings(view, run).iter().map(|line| format!("\n{line}")).collect();
    format!(
        "{BOLD}{}{BOLD:#} {} {DIM}({}){DIM:#}{check}{next}",
        run.spec.id,
        status_line(run),
        run.usage
    )
}

/// `obstacle` is what keeps this machine from the kernel's floor.
pub fn details(
    view: &RunView,
    run: &Run,
    directions: Option<String>,
    obstacle: Option<Failure>,
    items: &[InboxRow],
) -> String {
    let summary = &view.summary;
    let pane = run.conversation.engine.as_ref().and_then(|engine| match &engine.terminal_kind {
        TerminalKind::Pane(pane) => {
            Some(format!("{} ({})", pane.id, directions.unwrap_or_default()))
        }
        TerminalKind::Here => Some("the terminal that it was opened in".into()),
        TerminalKind::Headless => None,
    });
    let obstacle = obstacle.map(|obstacle| format!(", since {obstacle}")).unwrap_or_default();
    let fields = [
        ("name", (summary.name != summary.id.to_string()).then(|| summary.name.clone())),
        ("prompt", Some(summary.title.clone())),
        ("mode", Some(summary.mode.to_string())),
        ("engine", Some(summary.engine.to_string())),
        ("fallback", summary.fallback.map(|engine| engine.to_string())),
        ("model", (!run.model.is_default()).then(|| run.model.to_string())),
        ("workflow", summary.workflow.clone()),
        ("issue", run.spec.issue.as_ref().map(|issue| issue.url.clone())),
        ("task", summary.task.map(|task| task.to_string())),
        ("project", Some(summary.project.display().to_string())),
        ("builds on", summary.builds_on.map(|run| run.to_string())),
        ("workdir", (!summary.lacks_worktree()).then(|| summary.workdir.display().to_string())),
        ("branch", summary.branch.clone()),
        ("conversation", summary.conversation.map(|id| id.to_string())),
        ("pane", pane),
        ("protection", summary.floor.map(|level| format!("{}{obstacle}", level.protection()))),
        ("used", Some(summary.usage.to_string())),
        ("budget left", summary.budget.describe_left(&summary.usage)),
    ];
    let waiting = items
        .iter()
        .map(|item| ("inbox", Some(format!("{} {}: {}", item.kind, item.seq, item.summary))));
    let mut lines = vec![format!("{BOLD}{}{BOLD:#} {}", summary.id, status_line(run))];
    lines.extend(fields.into_iter().filter_map(field));
    lines.extend(run.gate.weaknesses.iter().filter_map(|it| field(("gate", Some(it.clone())))));
    lines.extend(findings(view, run));
    lines.extend(waiting.filter_map(field));
    let (answer, label) = (
        &run.dialogue.latest,
        if summary.deliverable.is_some() { "deliverable" } else { "last message" },
    );
    lines.extend(answer.text().map(|text| format!("  {DIM}{label}{DIM:#}\n{}", indented(text))));
    lines.extend(next(run).map(|next| format!("{next}.")));
    lines.join("\n")
}
