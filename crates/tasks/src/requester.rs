//! The sender of a request: which Session is theirs, and whether they may write in it.

use baton_core::failure::Failure;
use baton_core::ids::{SessionId, TaskNumber};
use baton_core::task::{
    Agent, Caller, EndedBy, Event, Role, Session, SessionState, Task, quote, utc,
};
use baton_core::text;

use crate::writer::Writer;
use crate::{CallingRun, require};

/// The caller, and the run that it is in.
#[derive(Clone)]
pub struct Requester {
    pub caller: Caller,
    pub run: Option<CallingRun>,
}

impl Requester {
    /// The caller's Session: its open one, else the last that it had.
    pub fn session<'t>(&self, task: &'t Task) -> Option<&'t Session> {
        let named = task.sessions.of(&self.caller);
        match self.run {
            // In a run, whoever has not begun a Session of their own writes in the run's.
            Some(run) if self.caller.session.is_none() => {
                named.or_else(|| task.sessions.get(run.session?))
            }
            _ => named,
        }
    }

    pub fn open_session<'t>(&self, task: &'t Task) -> Option<&'t Session> {
        self.session(task).filter(|session| session.is_open())
    }

    pub fn agent(&self, task: &Task) -> Agent {
        self.open_session(task).map_or_else(|| self.caller.agent(), |own| own.agent.clone())
    }

    /// The caller's open Session, or why it has none.
    pub fn require_session<'t>(
        &self,
        task: &'t Task,
        number: TaskNumber,
    ) -> Result<&'t Session, Failure> {
        match self.session(task) {
            Some(session) if session.is_open() => Ok(session),
            Some(session) => Err(self.ended_error(session, number)),
            None => Err(self.no_session_error(task, number)),
        }
    }

    /// The Session in which the caller records work on an open, intact Task.
    pub fn session_for_recording(
        &self,
        writer: &mut Writer,
        number: TaskNumber,
    ) -> Result<SessionId, Failure> {
        require::intact(&writer.task, number)?;
        let session = self.require_session(&writer.task, number)?.id;
        require::open(&writer.task, number)?;
        self.record_process(writer, session);
        Ok(session)
    }

    /// Notes the process that a resumed conversation is now in, so that `/clear` cannot lose it.
    pub fn record_process(&self, writer: &mut Writer, session: SessionId) {
        let client = &self.caller.client;
        let known =
            writer.task.sessions.get(session).is_some_and(|own| own.client.same_process(client));
        if client.process.is_some() && !known {
            writer.emit(Event::SessionMoved { session, client: client.clone() });
        }
    }

    /// Refuses an agent whose Session was taken over. A person with no Session is allowed.
    pub fn refuse_if_taken_over(&self, task: &Task, number: TaskNumber) -> Result<(), Failure> {
        let by_another = |session: &&Session| {
            session.ending.as_ref().is_some_and(|ending| matches!(ending.by, EndedBy::Agent { .. }))
        };
        match self.session(task).filter(by_another) {
            Some(session) => Err(self.ended_error(session, number)),
            None if self.run.is_some() => self.require_session(task, number).map(drop),
            None => Ok(()),
        }
    }

    pub fn refuse_sub_agent(&self, task: &Task, act: &str) -> Result<(), Failure> {
        if self.agent(task).role != Role::SubAgent {
            return Ok(());
        }
        Err(Failure::new(format!("a sub_agent cannot {act}"))
            .hint("propose it to your parent: `memprove checkpoint create --open TEXT`"))
    }

    fn ended_error(&self, session: &Session, number: TaskNumber) -> Failure {
        let hint = match (self.run, session.state()) {
            (Some(run), _) => format!(
                "stop, and report this; `lk resume {}` gives the run a new Session",
                run.run
            ),
            (None, SessionState::Abandoned) => format!(
                "somebody may have taken over: stop, and read `memprove pack --task {number}` before any new `memprove begin`"
            ),
            (None, _) => format!("`memprove begin --task {number}` begins a new one"),
        };
        Failure::new(format!("nothing was recorded: your {}", describe_ending(session))).hint(hint)
    }

    fn no_session_error(&self, task: &Task, number: TaskNumber) -> Failure {
        if let Some(CallingRun { run, session: None, .. }) = self.run {
            return Failure::new(format!("{run} has ended, so it holds no Session to record in"))
                .hint(format!(
                    "the person can open it again with `lk take-over {run}` or `lk resume {run}`"
                ));
        }
        if let Some(named) = self.caller.session {
            return Failure::new(format!(
                "{named} is not one of this client's Sessions on Task {number}"
            ))
            .hint("`memprove pack` lists the Sessions; leave out `--session` to use your own");
        }
        let refusal = Failure::new(format!("you hold no Session on Task {number}"));
        match task.sessions.open().find(|other| other.client.is(&self.caller.client)) {
            Some(other) => refusal.hint(format!(
                "this client's {} belongs to {}: pass `--session {}` if that is you, or else `memprove begin --task {number}`",
                other.number, other.agent, other.number.0
            )),
            None => refusal.hint(format!("`memprove begin --task {number}` begins one")),
        }
    }
}

/// Describes how a Session ended: `Session 1 was ended as abandoned by agent「b」(orchestrator) at …`
pub fn describe_ending(session: &Session) -> String {
    let Some(ending) = &session.ending else { return format!("{} has not ended", session.number) };
    let how = if ending.abandoned { " as abandoned" } else { "" };
    let reason = ending
        .reason
        .as_deref()
        .map(|reason| format!(", reason{}", quote(&text::clip(reason, 200))));
    format!(
        "{} was ended{how} by {} at {}{}",
        session.number,
        ending.by,
        utc(ending.time),
        reason.unwrap_or_default()
    )
}
