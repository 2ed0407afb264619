//! What a keeper writes to its run's Task, and what it and a landing read from that.

use baton_core::failure::Failure;
use baton_core::ids::{CommitId, StreamId, TaskNumber};
use baton_core::task::{
    self, Agent, Caller, Client, EndedBy, Entry, Event, Evidence, Present, Role, Session,
    StatementKind, Task, TaskState, Verdict,
};
use baton_core::text;
use baton_ledger::TaskStore;
use baton_workspace::Workspace;
use serde::Serialize;

use crate::desk::{Asker, Desk, Found};
use crate::ops::end_with_children;
use crate::writer::{self, Target, Writer, load};
use crate::{Supervised, limits, present};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Applied {
    pub number: TaskNumber,
    /// Who ended the entry's Session, where that was not its keeper.
    pub ended_elsewhere: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct FactStanding {
    pub number: u32,
    pub text: String,
    pub verified: bool,
    pub stale: bool,
    /// The commands that it cites, as one shell line.
    pub command: String,
}

/// A Task that a run is to continue.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Standing {
    pub stream: StreamId,
    pub title: String,
    pub check: Option<String>,
    /// Its last checkpoint commit.
    pub commit: Option<CommitId>,
}

/// The Evidence that would complete the Task: the newest that holds, or else the newest.
#[derive(Clone, Debug, Serialize)]
pub struct Proof {
    pub command: String,
    pub result: String,
    pub verdict: Verdict,
    /// The files that made it stale, where they are known.
    pub changed: Vec<String>,
}

/// Refuses a Task whose record does not hold.
pub fn find(
    store: &mut dyn TaskStore,
    workspace: &Workspace,
    number: TaskNumber,
) -> Result<Standing, Failure> {
    let Found { row, task } =
        Desk { named: Some(number), ..desk(store, workspace, None) }.find()?;
    crate::desk::intact(&task, number)?;
    let Task { title, check, commit, .. } = task;
    Ok(Standing { stream: row.stream, title, check, commit: commit.map(|(commit, _)| commit) })
}

/// Records an entry once, however often it is applied under `key`.
pub fn apply(
    store: &mut dyn TaskStore,
    workspace: &Workspace,
    task: StreamId,
    key: &str,
    entry: &Entry,
) -> Result<Applied, Failure> {
    let mut desk = desk(store, workspace, None);
    let mut loaded = load(desk.store, task)?;
    match entry {
        Entry::Open { .. } if loaded.head.position == 0 => loaded = Task::default(),
        // Also refuses a Task that was never opened.
        _ => _ = desk.row(task)?,
    }
    let worktree = desk.worktree();
    let target = Target { project: &workspace.project().key, stream: task, key };
    let ended_elsewhere = writer::write(desk.store, target, loaded, |writer| {
        let session = entry.session().and_then(|id| writer.task.sessions.get(id)).cloned();
        record(writer, entry, session.as_ref(), &worktree);
        let by = session.and_then(|session| session.ending).map(|ending| ending.by);
        Ok(by.filter(|by| *by != EndedBy::Keeper).map(|by| by.to_string()))
    })?;
    Ok(Applied { number: desk.row(task)?.number, ended_elsewhere })
}

fn record(writer: &mut Writer, entry: &Entry, known: Option<&Session>, worktree: &str) {
    let clip = |text: &str| text::clip(text.trim(), limits::TEXT).into_owned();
    let worktree = worktree.to_owned();
    let open = known.filter(|session| session.is_open()).map(|session| session.id);
    let ending = known.and_then(|session| session.ending.as_ref());
    let by_keeper = ending.is_some_and(|ending| ending.by == EndedBy::Keeper);
    match (entry, open) {
        (Entry::Open { title, goal }, _) if writer.task.head.position == 0 => {
            let goal = Some(clip(goal)).filter(|goal| !goal.is_empty());
            writer.emit(Event::Opened { title: clip(title), goal, worktree });
        }
        (Entry::BeginSession { session, agent, human }, _) if known.is_none() => {
            let name = Some(text::clip(agent, limits::NAME).into_owned());
            let agent = Agent {
                name,
                role: if *human { Role::Human } else { Role::Orchestrator },
                parent: None,
            };
            if writer.task.state != TaskState::Open {
                writer.emit(Event::Reopened { by: agent.clone() });
            }
            let client = Client::of_run(*session);
            writer.emit(Event::SessionBegan {
                session: *session,
                agent,
                client,
                given_name: None,
                worktree,
            });
        }
        (Entry::EndSession { reason, abandoned, .. }, Some(session)) => {
            end_with_children(writer, session, *abandoned, Some(clip(reason)), &EndedBy::Keeper);
        }
        (Entry::Heartbeat { .. }, Some(session)) => writer.emit(Event::Heartbeat { session }),
        // The work of a keeper that died is committed after its Session was abandoned.
        (Entry::Commit { session, commit, subject }, _) if open.is_some() || by_keeper => {
            writer.emit(Event::Committed {
                session: *session,
                commit: commit.clone(),
                subject: clip(subject),
            });
        }
        (Entry::SetCheck { command }, _) => {
            writer.emit(Event::CheckSet { command: command.clone() })
        }
        (Entry::Evidence { observed, .. }, Some(session)) => {
            writer.emit(Event::EvidenceRecorded { session, observed: (**observed).clone() });
        }
        (Entry::Complete { .. }, Some(session)) if writer.task.state == TaskState::Open => {
            let task = &writer.task;
            let is_check =
                |run: &&Evidence| task.check.as_ref().is_some_and(|c| run.invocation.is_check(c));
            let proof = task.evidence.all().iter().rfind(is_check).filter(|run| run.flaw.is_none());
            if let Some((evidence, known)) = proof.map(|proof| proof.number).zip(known) {
                writer.emit(Event::Completed {
                    session: Some(session),
                    by: known.agent.clone(),
                    evidence,
                });
            }
        }
        // The person's words matter to whoever holds the Task now.
        (Entry::Guidance { text, .. }, session) => {
            writer.emit(Event::Guided { session, text: clip(text) })
        }
        // Done before, or the write of a Session that has ended.
        _ => (),
    }
}

/// The opening and the Pack for a run's agent.
pub fn briefing(
    store: &mut dyn TaskStore,
    workspace: &Workspace,
    supervised: &Supervised,
    max_utf16_units: usize,
) -> Result<String, Failure> {
    desk(store, workspace, Some(*supervised)).briefing(max_utf16_units)
}

/// How each fact that still stands fares on the workspace's present content.
pub fn facts(
    store: &mut dyn TaskStore,
    workspace: &Workspace,
    task: StreamId,
) -> Result<Vec<FactStanding>, Failure> {
    let task = load(store, task)?;
    let present =
        present::contents(workspace, &task, task.live().flat_map(|fact| task.cited(fact)));
    let facts = task.live().filter(|statement| statement.kind == StatementKind::Fact).map(|fact| {
        let verdict = task.standing(fact, &present).verdict();
        let commands: Vec<_> =
            task.cited(fact).map(|evidence| evidence.invocation.line()).collect();
        FactStanding {
            number: fact.number.0,
            text: fact.text.clone(),
            verified: verdict == Verdict::Verified,
            stale: verdict == Verdict::Stale,
            command: commands.join(" && "),
        }
    });
    Ok(facts.collect())
}

/// `None` where neither tests nor the Task's check ever ran on all of the files.
pub fn proof(
    store: &mut dyn TaskStore,
    workspace: &Workspace,
    task: StreamId,
) -> Result<Option<Proof>, Failure> {
    let (task, mut present) = (load(store, task)?, Present::default());
    for scope in task.scopes(task.completing_runs()) {
        present.contents.insert(scope.to_vec(), workspace.snapshot(scope)?);
    }
    let mut runs = task.completing_runs();
    let holding = runs.find(|run| task.standing_of(run, &present) == task::Standing::Verified);
    let Some(run) = holding.or_else(|| task.completing_runs().next()) else { return Ok(None) };
    let standing = task.standing_of(run, &present);
    let changed = match (standing, present.content_for(run)) {
        (task::Standing::Stale(_), Some(now)) => workspace.changes(&Present::key(run).1, now)?,
        _ => None,
    };
    let is_check = |check: &&String| run.invocation.is_check(check);
    let check = task.check.as_ref().filter(is_check).cloned();
    Ok(Some(Proof {
        command: check.unwrap_or_else(|| run.invocation.line()),
        result: match standing {
            task::Standing::Overruled(later) => format!("it passed, and then failed in {later}"),
            _ => run.result(),
        },
        verdict: standing.verdict(),
        changed: changed.into_iter().flatten().map(|change| change.path).collect(),
    }))
}

pub fn open_sessions(store: &mut dyn TaskStore, task: StreamId) -> Result<Vec<Session>, Failure> {
    Ok(load(store, task)?.sessions.open().cloned().collect())
}

/// The checkpoint commits of all the Task's runs, on whatever machine.
pub fn commits(store: &mut dyn TaskStore, task: StreamId) -> Result<Vec<CommitId>, Failure> {
    let mut commits = Vec::new();
    store.read_task(task, &mut |record| {
        if let Ok(Event::Committed { commit, .. }) = serde_json::from_str(record.body) {
            commits.push(commit);
        }
    })?;
    Ok(commits)
}

fn desk<'a>(
    store: &'a mut dyn TaskStore,
    workspace: &'a Workspace,
    run: Option<Supervised>,
) -> Desk<'a> {
    let client = run.and_then(|run| run.session).map(Client::of_run).unwrap_or_default();
    Desk {
        store,
        workspace,
        asker: Asker { caller: Caller { client, ..Caller::default() }, run },
        named: None,
    }
}
