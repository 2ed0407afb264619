//! Ending a Session: one's own, another's as abandoned, or a client's as it quits.

use baton_core::failure::Failure;
use baton_core::ids::{SessionId, TaskNumber};
use baton_core::task::{EndedBy, Event, Session, SessionRef, SessionState, Task, TaskState};
use baton_ledger::TaskFilter;

use crate::requester::{self, Requester};
use crate::response::Ended;
use crate::service::{LoadedTask, TaskService};
use crate::writer::Writer;
use crate::{Data, Response, limits};

impl TaskService<'_> {
    pub(super) fn end(
        &mut self,
        named: Option<SessionRef>,
        abandoned: bool,
        reason: Option<&str>,
    ) -> Result<Response, Failure> {
        let reason = limits::optional("the reason", reason)?;
        if abandoned && reason.is_none() {
            return Err(Failure::new("ending a Session as abandoned needs a reason")
                .hint("say which conditions of the takeover rule hold: `--reason TEXT`"));
        }
        let LoadedTask { row, task } = self.task_of(named)?;
        self.write(row.stream, task, |writer, requester| {
            let target = target(&writer.task, row.number, requester, named, abandoned)?.clone();
            let respond = |text, state| {
                let data = Data::Ended(Ended { task: row.number, session: target.number, state });
                Ok(Response { text, data })
            };
            if let Some(run) = requester.run.filter(|run| run.session == Some(target.id)) {
                if abandoned {
                    return Err(Failure::new(format!(
                        "{} belongs to the keeper of {}, which is alive",
                        target.number, run.run
                    ))
                    .hint("leave it open: it ends with the run"));
                }
                if let Some(reason) = reason.clone() {
                    writer.emit(Event::SessionNoted { session: target.id, reason });
                }
                let text =
                    format!("Noted. The keeper ends {} when {} stops.", target.number, run.run);
                return respond(text, SessionState::Open);
            }
            let own = requester.open_session(&writer.task).map(|own| own.id);
            let by = match own == Some(target.id) {
                true => EndedBy::Itself,
                false => EndedBy::Agent { agent: requester.agent(&writer.task), session: own },
            };
            if abandoned {
                writer.emit(Event::SessionEnded {
                    session: target.id,
                    abandoned,
                    reason: reason.clone(),
                    by,
                });
                let text = format!("Ended {} of Task {} as abandoned.", target.number, row.number);
                return respond(text, SessionState::Abandoned);
            }
            end_with_children(writer, target.id, false, reason.clone(), &by);
            let reminder = match writer.task.next_action() {
                None if writer.task.state == TaskState::Open => {
                    " The Task stays open, with no next action recorded."
                }
                _ => "",
            };
            respond(
                format!("Ended {} of Task {}.{reminder}", target.number, row.number),
                SessionState::Ended,
            )
        })
    }

    /// Finds the Task of a Session that is named by its id, or else the caller's Task.
    fn task_of(&mut self, named: Option<SessionRef>) -> Result<LoadedTask, Failure> {
        if let (Some(SessionRef::Id(id)), None) = (named, self.named) {
            let mut listed = self.listed(TaskFilter::Active)?.into_iter();
            if let Some((row, _)) =
                listed.find(|(_, task)| task.holders.iter().any(|holder| holder.session == id))
            {
                return self.read(row);
            }
        }
        self.find()
    }

    pub(super) fn client_left(&mut self, quit: bool) -> Result<(), Failure> {
        for row in self.tasks_with_session(TaskFilter::Active, SessionState::Open)? {
            let LoadedTask { row, task } = self.read(row)?;
            self.write(row.stream, task, |writer, requester| {
                let client = &requester.caller.client;
                let main = requester.open_session(&writer.task).map(|own| own.id);
                // Agents that merely share a MEMPROVE_CLIENT_SESSION do not quit together.
                let own = |session: &&Session| {
                    Some(session.id) == main || session.client.same_process(client)
                };
                let own: Vec<_> =
                    writer.task.sessions.open().filter(own).map(|own| own.id).collect();
                for session in own {
                    if quit {
                        end_with_children(writer, session, false, None, &EndedBy::Client);
                    } else {
                        requester.record_process(writer, session);
                    }
                }
                Ok(())
            })?;
        }
        Ok(())
    }
}

/// The open Session to end. Anybody may abandon any; only its client ends one in the usual way.
fn target<'t>(
    task: &'t Task,
    number: TaskNumber,
    requester: &Requester,
    named: Option<SessionRef>,
    abandoned: bool,
) -> Result<&'t Session, Failure> {
    let Some(named) = named else {
        return requester.require_session(task, number).map_err(|refusal| match abandoned {
            true => refusal.hint(
                "name the Session to abandon: `memprove session end K --abandoned --reason TEXT`",
            ),
            false => refusal,
        });
    };
    let session = task.sessions.find(named).ok_or_else(|| {
        Failure::new(format!("Task {number} has no {named}"))
            .hint(format!("`memprove pack --task {number}` lists its open Sessions"))
    })?;
    if !session.is_open() {
        return Err(Failure::new(requester::describe_ending(session)).hint(format!(
            "nothing is left to end; `memprove begin --task {number}` begins your own"
        )));
    }
    if !abandoned && !session.client.is(&requester.caller.client) {
        return Err(Failure::new(format!("{} is not yours, so you can end it only as abandoned", session.number))
            .hint(format!(
                "if the takeover rule in `memprove pack` holds: `memprove session end {} --abandoned --reason TEXT`",
                session.number.0
            )));
    }
    Ok(session)
}

/// Ends a Session that is still open, and the subagents' that share its client and so go with it.
pub(crate) fn end_with_children(
    writer: &mut Writer,
    session: SessionId,
    abandoned: bool,
    reason: Option<String>,
    by: &EndedBy,
) {
    let is_child = |child: &&Session| child.nested && child.agent.parent == Some(session);
    let children: Vec<_> =
        writer.task.sessions.open().filter(is_child).map(|child| child.id).collect();
    let Some(parent) = writer.task.sessions.get(session).filter(|parent| parent.is_open()) else {
        return;
    };
    let for_child = match by {
        EndedBy::Itself => EndedBy::Agent { agent: parent.agent.clone(), session: Some(session) },
        other => other.clone(),
    };
    for child in children {
        end_with_children(writer, child, abandoned, Some("its parent ended".into()), &for_child);
    }
    writer.emit(Event::SessionEnded { session, abandoned, reason, by: by.clone() });
}
