//! Beginning a Session, and with it the takeover of those that are gone.

use baton_core::failure::Failure;
use baton_core::ids::{SessionId, StreamId, TaskNumber};
use baton_core::task::takeover::Conditions;
use baton_core::task::{
    Agent, Caller, EndedBy, Event, Role, Session, SessionNumber, SessionRef, SessionState, Task,
    quote,
};
use baton_core::text;
use baton_ledger::TaskFilter;
use uuid::Uuid;

use crate::requester::Requester;
use crate::response::Begun;
use crate::service::{LoadedTask, TaskService};
use crate::writer::Writer;
use crate::{Begin, Data, Response, limits, require};

/// The result of one attempt to begin a Session. A new Task has no number until it is stored.
struct BeginOutcome {
    title: String,
    session: Session,
    is_new: bool,
    abandoned: Vec<(SessionNumber, String)>,
    left_open: Vec<(SessionNumber, Conditions)>,
}

impl TaskService<'_> {
    pub(super) fn begin(&mut self, begin: &Begin) -> Result<Response, Failure> {
        if begin.previous_run_gone && !begin.takeover {
            return Err(Failure::new("`--previous-run-gone` means nothing without `--takeover`")
                .hint("pass both (`takeover` and `previous_run_gone` in the MCP tool)"));
        }
        let worktree = self.worktree();
        let opening = self.opening_events(begin)?;
        let (stream, task, number) = if opening.is_empty() {
            let LoadedTask { row, task } = self.find()?;
            (row.stream, task, row.number)
        } else {
            // An empty Task has no Session and is open, so no refusal can quote this number.
            (StreamId(Uuid::new_v4()), Task::default(), TaskNumber(0))
        };
        self.refuse_second_session(stream, begin)?;
        let id = SessionId(Uuid::new_v4());
        let earlier = task.sessions.all().len();
        let supervised = &self.supervised(stream, &task);
        let outcome = self.write(stream, task, |writer, requester| {
            opening.iter().for_each(|event| writer.emit(event.clone()));
            Attempt { requester, begin, number, id, earlier, supervised, worktree: &worktree }
                .run(writer)
        })?;
        Ok(outcome.response(self.row(stream)?.number, &self.requester))
    }

    /// The first events of a new Task. A run has its Task already.
    fn opening_events(&self, begin: &Begin) -> Result<Vec<Event>, Failure> {
        let Some(title) = &begin.new_task else {
            if begin.goal.is_some() || begin.check.is_some() {
                return Err(Failure::new("a goal and a check belong to a new Task")
                    .hint("add `--new-task TITLE`"));
            }
            return Ok(Vec::new());
        };
        if self.requester.run.is_some() {
            return Ok(Vec::new());
        }
        if let Some(number) = self.named {
            return Err(Failure::new(format!("both Task {number} and a new Task were asked for"))
                .hint("pass one of `--task` and `--new-task`"));
        }
        let title = limits::text("the title", title)?;
        let goal = limits::optional("the goal", begin.goal.as_deref())?;
        let check = limits::optional("the check", begin.check.as_deref())?;
        let opened = Event::Opened { title, goal, worktree: self.worktree() };
        Ok([opened]
            .into_iter()
            .chain(check.map(|command| Event::CheckSet { command, proof: None, refutation: None }))
            .collect())
    }

    /// Refuses a caller with an open Session on another Task, since a command that names no Task
    /// would be ambiguous.
    fn refuse_second_session(&mut self, stream: StreamId, begin: &Begin) -> Result<(), Failure> {
        if self.requester.run.is_some() {
            return Ok(());
        }
        for row in self.tasks_with_session(TaskFilter::Active, SessionState::Open)? {
            if row.stream == stream {
                continue;
            }
            let LoadedTask { row, task } = self.read(row)?;
            let context = context_session(&self.requester, &task)
                .filter(|_| !is_dispatched(&self.requester, begin));
            let own = self.requester.open_session(&task).or(context);
            if let Some(own) = own.filter(|_| task.broken.is_none()) {
                return Err(already_holds(own, row.number));
            }
        }
        Ok(())
    }
}

/// Whether the caller says that it is somebody's subagent, under a name of its own.
fn is_dispatched(requester: &Requester, begin: &Begin) -> bool {
    requester.caller.declared_name.is_some() && begin.is_for_sub_agent()
}

/// The open Session of the caller's client, whatever name this call declares.
fn context_session<'t>(requester: &Requester, task: &'t Task) -> Option<&'t Session> {
    let caller = Caller { declared_name: None, session: None, ..requester.caller.clone() };
    task.sessions.of(&caller).filter(|session| session.is_open())
}

fn already_holds(own: &Session, task: TaskNumber) -> Failure {
    Failure::new(format!("this client already holds {} of Task {task}, as {}", own.number, own.agent)).hint(
        "go on in it, or `memprove end` it first. A subagent begins its own with `--agent-name NAME \
         --agent-role sub_agent`, and another agent in the same shell sets MEMPROVE_CLIENT_SESSION",
    )
}

struct Attempt<'a> {
    requester: &'a Requester,
    begin: &'a Begin,
    number: TaskNumber,
    id: SessionId,
    /// How many Sessions there were at first. One that begins in a race is no "previous run".
    earlier: usize,
    supervised: &'a [SessionId],
    worktree: &'a str,
}

impl Attempt<'_> {
    fn run(&self, writer: &mut Writer) -> Result<BeginOutcome, Failure> {
        let Self { requester, begin, number, .. } = *self;
        require::intact(&writer.task, number)?;
        let dispatched = is_dispatched(requester, begin);
        let kept = match requester.run {
            Some(_) => Some(requester.require_session(&writer.task, number)?.clone()),
            None => None,
        };
        let kept =
            kept.filter(|own| !dispatched || own.agent.name == requester.caller.declared_name);
        let (id, agent) = match &kept {
            Some(own) => (own.id, own.agent.clone()),
            None => (self.id, self.new_agent(&writer.task, dispatched)?),
        };
        let abandoned =
            if begin.takeover { self.take_over(writer, id, &agent) } else { Vec::new() };
        if kept.is_none() {
            require::open(&writer.task, number)?;
            let caller = &requester.caller;
            let same_name = |own: &&Session| own.agent.name == agent.name;
            let own = writer.task.sessions.of(caller).filter(|own| own.is_open());
            let context = context_session(requester, &writer.task)
                .filter(|own| !dispatched || same_name(own));
            if let Some(own) = own.or(context) {
                return Err(already_holds(own, number));
            }
            writer.emit(Event::SessionBegan {
                session: id,
                given_name: caller
                    .given
                    .name
                    .clone()
                    .filter(|given| Some(given) != agent.name.as_ref()),
                agent: agent.clone(),
                client: caller.client.clone(),
                worktree: self.worktree.to_owned(),
            });
        }
        let sessions = &writer.task.sessions;
        let others = sessions.open().filter(|other| other.id != id);
        Ok(BeginOutcome {
            title: writer.task.title.clone(),
            session: sessions
                .get(id)
                .cloned()
                .ok_or_else(|| Failure::new("the Session was not begun"))?,
            is_new: kept.is_none(),
            abandoned,
            left_open: others
                .map(|other| (other.number, self.conditions(writer, other, &agent)))
                .collect(),
        })
    }

    fn new_agent(&self, task: &Task, dispatched: bool) -> Result<Agent, Failure> {
        let given = self.requester.caller.agent();
        let declared = match self.begin.parent {
            None => None,
            Some(SessionRef::Id(id)) => Some(id),
            Some(named) => {
                Some(task.sessions.find(named).map(|parent| parent.id).ok_or_else(|| {
                    Failure::new(format!("this Task has no {named} to be your parent"))
                        .hint("give the parent's id, which its `begin` printed")
                })?)
            }
        };
        let context =
            context_session(self.requester, task).filter(|_| dispatched).map(|parent| parent.id);
        Ok(match self.requester.run {
            // It is the run's child whatever it says, so that it ends with the run.
            Some(run) => Agent { role: Role::SubAgent, parent: run.session, ..given },
            None if context.is_some() => {
                Agent { role: self.begin.role.unwrap_or(Role::SubAgent), parent: context, ..given }
            }
            None => Agent {
                role: self.begin.role.unwrap_or(given.role),
                parent: declared.or(given.parent),
                ..given
            },
        })
    }

    fn conditions(&self, writer: &Writer, other: &Session, reader: &Agent) -> Conditions {
        let said = self.begin.previous_run_gone && other.number.0 as usize <= self.earlier;
        Conditions::of(other, &writer.task.sessions, reader, writer.now, self.supervised, said)
    }

    /// Ends the Sessions that look gone, in order of number, so that ending a dispatcher also
    /// counts for its children.
    fn take_over(
        &self,
        writer: &mut Writer,
        own: SessionId,
        agent: &Agent,
    ) -> Vec<(SessionNumber, String)> {
        let others: Vec<_> =
            writer.task.sessions.open().filter(|other| other.id != own).cloned().collect();
        let mut abandoned = Vec::new();
        for other in others {
            let Some(gone) = self.conditions(writer, &other, agent).verdict() else { continue };
            writer.emit(Event::SessionEnded {
                session: other.id,
                abandoned: true,
                reason: Some(format!("unattended takeover: {gone}")),
                by: EndedBy::Agent { agent: agent.clone(), session: Some(own) },
            });
            abandoned.push((other.number, gone.to_string()));
        }
        abandoned
    }
}

impl BeginOutcome {
    fn response(self, task: TaskNumber, requester: &Requester) -> Response {
        let Session { number, id, agent, nested, .. } = &self.session;
        let ended = self.abandoned.iter();
        let mut lines: Vec<_> =
            ended.map(|(other, why)| format!("Ended {other} as abandoned: {why}.")).collect();
        let verb = if self.is_new { "Began" } else { "You already hold" };
        let title = quote(&text::clip(&self.title, 200));
        lines.push(format!("{verb} {number} of Task {task}{title}as {agent}. Its id is {id}."));
        if *nested {
            lines.push(format!(
                "You share a client with your parent: give `--session {0}` on each command (`session: {0}` in the MCP tools).",
                number.0
            ));
        } else if let Some(run) = requester.run {
            lines.push(format!("The keeper of {} began it, and will end it.", run.run));
        }
        lines.extend(self.left_open.iter().map(|(other, conditions)| {
            format!("Left {other} open: {conditions}. Your first checkpoint records an open item for it.")
        }));
        let data = Begun {
            task,
            session: *number,
            session_id: *id,
            abandoned: self.abandoned.iter().map(|(other, _)| *other).collect(),
            left_open: self.left_open.iter().map(|(other, _)| *other).collect(),
        };
        Response { text: lines.join("\n"), data: Data::Begun(data) }
    }
}
