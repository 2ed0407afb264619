//! Turning the entries of a keeper's outbox into events of its run's Task.

use baton_core::failure::Failure;
use baton_core::ids::{StreamId, TaskNumber};
use baton_core::task::{Agent, Client, EndedBy, Entry, Event, Role, Session, Task, TaskState};
use baton_core::text;
use baton_ledger::TaskStore;
use baton_workspace::Workspace;

use crate::loading::load;
use crate::ops::end_with_children;
use crate::service::TaskService;
use crate::writer::{self, Target, Writer};
use crate::{Host, limits};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Applied {
    pub number: TaskNumber,
    /// Who ended the entry's Session, where that was not its keeper.
    pub ended_elsewhere: Option<String>,
}

/// Records an entry once, however often it is applied under `key`.
pub fn apply(
    store: &mut dyn TaskStore,
    workspace: &Workspace,
    host: &Host,
    task: StreamId,
    key: &str,
    entry: &Entry,
) -> Result<Applied, Failure> {
    let mut service = TaskService::for_keeper(store, workspace, host, None);
    let mut loaded = load(service.store, task)?;
    match entry {
        Entry::Open { .. } if loaded.head.position == 0 => loaded = Task::default(),
        // Also refuses a Task that was never opened.
        _ => _ = service.row(task)?,
    }
    let worktree = service.worktree();
    let target =
        Target { project: &workspace.project().key, stream: task, key, secrets: &host.secrets };
    let ended_elsewhere = writer::write(service.store, target, loaded, |writer| {
        let session = entry.session().and_then(|id| writer.task.sessions.get(id)).cloned();
        record(writer, entry, session.as_ref(), &worktree);
        let by = session.and_then(|session| session.ending).map(|ending| ending.by);
        Ok(by.filter(|by| *by != EndedBy::Keeper).map(|by| by.to_string()))
    })?;
    Ok(Applied { number: service.row(task)?.number, ended_elsewhere })
}

fn record(writer: &mut Writer, entry: &Entry, known: Option<&Session>, worktree: &str) {
    let clip = |text: &str| text::clip(text.trim(), limits::TEXT).into_owned();
    let worktree = worktree.to_owned();
    let open = known.filter(|session| session.is_open()).map(|session| session.id);
    let ending = known.and_then(|session| session.ending.as_ref());
    let by_keeper = ending.is_some_and(|ending| ending.by == EndedBy::Keeper);
    let check_set = |command: &str, proof, refutation| Event::CheckSet {
        command: command.into(),
        proof,
        refutation,
    };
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
        // The agent may have left a note of its own, with `memprove end`.
        (Entry::Answer { text, .. }, Some(session))
            if known.as_ref().is_some_and(|it| it.note.is_none()) =>
        {
            writer.emit(Event::SessionNoted { session, reason: clip(text) });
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
        (Entry::SetCheck { command }, _) => writer.emit(check_set(command, None, None)),
        (Entry::Unproved { command, earlier, refutation }, _) => {
            writer.emit(check_set(command, earlier.clone(), refutation.as_deref().map(clip)));
        }
        (Entry::Proved { command, proof }, _) => {
            writer.emit(check_set(command, Some(proof.clone()), None));
        }
        // `lk check` also runs on a run that has paused or ended.
        (Entry::Evidence { session, observed }, _) if open.is_some() || by_keeper => {
            let (session, observed) = (*session, (**observed).clone());
            writer.emit(Event::EvidenceRecorded { session, observed });
        }
        (Entry::Complete { .. }, Some(session)) if writer.task.state == TaskState::Open => {
            let task = &writer.task;
            let last = task.evidence.all().iter().rfind(|run| task.is_check(run));
            let proof = last.filter(|run| run.flaw.is_none());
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
