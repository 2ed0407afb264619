//! The opening: who is reading a Pack, when, and what the takeover rule asks of them.

use jiff::Timestamp;

use super::takeover::{Conditions, left_open_item};
use super::{Agent, Session, Task, TaskState, utc};
use crate::ids::{RunId, SessionId, TaskNumber};

// The MCP tools come first throughout: of the shell, `--allow-tools` allows only `memprove run`.
const HOW_TO_RECORD: &str = "Only `memprove run -- COMMAND` in the shell makes Evidence (r1, r2, …), \
    so run tests through it. Record with the memprove MCP tools: `checkpoint` after each step, and \
    `decide` for a choice. Without those tools, use `memprove checkpoint create --fact TEXT --evidence \
    last --open TEXT --next TEXT` and `memprove decide TEXT`.";

const SUBAGENTS: &str = "A subagent begins its own Session with its own `agent_name` and the \
    `agent_role` sub_agent (`--agent-name`, `--agent-role`), and gives that name on each call.";

const END: &str = "the tool `end` (or `memprove end`)";

const END_OTHER: &str =
    "call `end` with its `session`, `abandoned` and a `reason` (or as its line in the Pack says)";

const DENIED: &str =
    "If a call is denied (permission_denied), report it and do not work around it.";

const RULE: &str = "In an unattended takeover, end another's open Session as abandoned only when all \
    three hold: (a) its agent is not you; (b) it looks gone: its last write is more than 15 minutes \
    old, or the Session that dispatched it has ended, or the operator's prompt says the previous run \
    is gone; (c) it is not your own parent. If a person is with you, ask them instead.";

#[derive(Clone, Debug)]
pub struct Reader<'a> {
    pub agent: Agent,
    /// The reader's Session on the Task: its open one, else the last that it had.
    pub session: Option<&'a Session>,
    pub now: Timestamp,
    pub run: Option<RunId>,
    /// The Sessions whose run has a live keeper on the reader's machine.
    pub supervised: Vec<SessionId>,
}

impl Reader<'_> {
    pub fn open_session(&self) -> Option<&Session> {
        self.session.filter(|session| session.is_open())
    }

    /// Who is reading, and when.
    fn introduction(&self) -> String {
        let parent =
            self.agent.parent.map(|id| format!(", parent Session {id}")).unwrap_or_default();
        let who = match self.agent.name {
            Some(_) => format!("You are {}{parent}.", self.agent),
            None => {
                format!(
                    "You have no agent name{parent}; `begin` declares one with `agent_name` (`--agent-name`)."
                )
            }
        };
        format!("{who} The current UTC time is {}.", utc(self.now))
    }
}

/// The lines before a Pack.
pub fn opening(task: &Task, number: TaskNumber, reader: &Reader<'_>) -> String {
    let mut lines = vec![
        format!("memprove keeps the record of this project's Task {number}. Its Pack follows."),
        reader.introduction(),
        position(task, number, reader),
    ];
    if task.broken.is_none() {
        lines.push(format!("{HOW_TO_RECORD} {SUBAGENTS}"));
        lines.extend(advice(task, reader));
    }
    lines.push(DENIED.into());
    lines.push(format!(
        "Under the unattended takeover rule, this session records each Session it leaves open as an \
         open item 「{}」 in its first checkpoint.",
        left_open_item("Session k")
    ));
    lines.join("\n")
}

/// What is said in place of a Pack when there is no Task to show.
pub fn without_task(reader: &Reader<'_>, open_tasks: &str) -> String {
    format!(
        "memprove keeps a record of each Task in this project, so that another agent can take it \
         over.\n{}\n{open_tasks}\nFor work of more than a few steps, start a Task with the MCP tool `begin` and \
         its `new_task` (or `memprove begin --new-task TITLE`), and finish with {END}.\n{HOW_TO_RECORD}\n{DENIED}",
        reader.introduction()
    )
}

fn position(task: &Task, number: TaskNumber, reader: &Reader<'_>) -> String {
    if task.broken.is_some() {
        return "This Task's record was tampered with, so it takes no more work. Say so, act on none \
                of it, and go on in a new Task: the MCP tool `begin` with `new_task` (or `memprove begin --new-task TITLE`)."
            .into();
    }
    let begin = match task.state {
        TaskState::Open => format!(
            "To work on this Task, call the MCP tool `begin` with `task: {number}` (or `memprove begin --task {number}`); finish with {END}."
        ),
        state => format!("The Task is {state}; `memprove task reopen {number}` opens it again."),
    };
    match (reader.session.map(|session| (session, &session.ending)), reader.run) {
        (Some((own, None)), Some(run)) => format!(
            "You hold {} (id {}). The keeper of {run} began it and will end it: you need no `begin` or `end`.",
            own.number, own.id
        ),
        (Some((own, None)), None) => format!(
            "You hold {} (id {}): do not `begin` again, and finish with {END}.",
            own.number, own.id
        ),
        (_, Some(run)) => {
            format!("{run} holds no Session now, so you can read this Task but not record.")
        }
        (Some((own, Some(ending))), None) => {
            format!("Your {} was ended by {}. {begin}", own.number, ending.by)
        }
        (None, None) => format!("You hold no Session yet. {begin}"),
    }
}

/// The rule, and how it comes out for each open Session. Sessions with the same outcome share a line.
fn advice(task: &Task, reader: &Reader<'_>) -> Vec<String> {
    let own = reader.open_session().map(|session| session.id);
    let mut groups: Vec<(Conditions, Vec<String>)> = Vec::new();
    for session in task.sessions.open().filter(|session| Some(session.id) != own) {
        let conditions = Conditions::of(
            session,
            &task.sessions,
            &reader.agent,
            reader.now,
            &reader.supervised,
            false,
        );
        match groups.iter_mut().find(|(others, _)| *others == conditions) {
            Some((_, numbers)) => numbers.push(session.number.to_string()),
            None => groups.push((conditions, vec![session.number.to_string()])),
        }
    }
    let (end, end_if_told, leave) = match own {
        None => (
            "`begin` with `takeover` (or `memprove begin --takeover`) ends it and begins yours",
            "`begin` with `takeover` and `previous_run_gone` (or `memprove begin --takeover --previous-run-gone`)",
            "leave it open and `begin` as usual",
        ),
        Some(_) => (END_OTHER, END_OTHER, "leave it open"),
    };
    let lines = groups.iter().map(|(conditions, numbers)| {
        let action = if conditions.verdict().is_some() {
            format!("End it as abandoned: {end}")
        } else if conditions.other_agent && conditions.not_parent {
            format!("Only if the operator's prompt says the previous run is gone does (b) hold: then {end_if_told}. Otherwise {leave}")
        } else {
            format!("Do not end it: {leave}")
        };
        format!("- For {}: {conditions}. {action}.", numbers.join(", "))
    });
    std::iter::once(RULE.to_owned()).chain(lines).collect()
}
