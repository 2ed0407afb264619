//! The opening: who is reading a Pack, when, and what the takeover rule asks of them.

use jiff::Timestamp;

use super::takeover::{Conditions, left_open_item};
use super::{Agent, Session, Task, TaskState, utc};
use crate::ids::{RunId, SessionId, TaskNumber};

// The MCP tools come first throughout: of the shell, `--allow-tools` allows only `memprove run`.
const HOW_TO_RECORD: &str = "Only `memprove run -- COMMAND` in the shell makes Evidence (r1, r2, …), \
    so run tests through it. Record with the memprove MCP tools: `checkpoint` after each step, and \
    `decide` for a choice.";

const WITHOUT_TOOLS: &str = "Without those tools, use `memprove checkpoint create --fact TEXT \
    --evidence last --open TEXT --next TEXT` and `memprove decide TEXT`.";

const SUBAGENTS: &str = "A subagent begins its own Session with its own `agent_name` and the \
    `agent_role` sub_agent (`--agent-name`, `--agent-role`), and gives that name on each call.";

const END: &str = "the tool `end` (or `memprove end`)";

const END_OTHER: &str =
    "call `end` with its `session`, `abandoned` and a `reason` (or as its line in the Pack says)";

const HINT_IS_NOT_YOURS: &str = "the takeover hint on its line in the Pack is not for you";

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

    /// A name for a reader that has none and has yet to begin. Left to choose, each agent would take
    /// the same one, and (a) would fail again.
    fn suggested_name(&self, sessions: &[Session]) -> Option<String> {
        let can_declare = self.open_session().is_none() && self.run.is_none();
        (self.agent.name.is_none() && can_declare)
            .then(|| format!("agent-{}-{}", sessions.len() + 1, self.now.strftime("%H%M%S")))
    }

    /// Who is reading, and when.
    fn introduction(&self, suggested_name: Option<&str>) -> String {
        let parent =
            self.agent.parent.map(|id| format!(", parent Session {id}")).unwrap_or_default();
        let who = match (&self.agent.name, suggested_name) {
            (Some(_), _) => format!("You are {}{parent}.", self.agent),
            (None, Some(name)) => format!(
                "You have no agent name{parent}. Declare one that no other agent has had whenever you \
                 `begin`: `agent_name: {name}` (`--agent-name {name}`). The takeover rule can't tell \
                 two agents without a name apart."
            ),
            (None, None) => format!("You have no agent name{parent}."),
        };
        format!("{who} The current UTC time is {}.", utc(self.now))
    }
}

/// The lines before a Pack.
pub fn opening(task: &Task, number: TaskNumber, reader: &Reader<'_>) -> String {
    let name = reader.suggested_name(task.sessions.all());
    let name = name.as_deref();
    let mut lines = vec![
        format!("memprove keeps the record of this project's Task {number}. Its Pack follows."),
        reader.introduction(name),
        position(task, number, reader, name),
    ];
    // Each request of a run repeats this. Its agent has the tools, and is told elsewhere what to do
    // about a refused call.
    let is_alone = reader.open_session().is_some() && task.sessions.open().count() == 1;
    if reader.run.is_some() && is_alone && task.broken.is_none() {
        lines.push(HOW_TO_RECORD.into());
        return lines.join("\n");
    }
    if task.broken.is_none() {
        lines.push(format!("{HOW_TO_RECORD} {WITHOUT_TOOLS} {SUBAGENTS}"));
        lines.extend(advice(task, reader, name));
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
    let name = reader.suggested_name(&[]);
    let (input, flag) = declaring(name.as_deref());
    format!(
        "memprove keeps a record of each Task in this project, so that another agent can take it \
         over.\n{}\n{open_tasks}\nFor work of more than a few steps, start a Task with the MCP tool `begin` and \
         its `new_task`{input} (or `memprove begin --new-task TITLE{flag}`), and finish with {END}.\n{HOW_TO_RECORD} {WITHOUT_TOOLS}\n{DENIED}",
        reader.introduction(name.as_deref())
    )
}

/// What a `begin` adds to declare `name`: in the MCP tool, and in the shell.
fn declaring(name: Option<&str>) -> (String, String) {
    name.map(|name| (format!(" and `agent_name: {name}`"), format!(" --agent-name {name}")))
        .unwrap_or_default()
}

fn position(task: &Task, number: TaskNumber, reader: &Reader<'_>, name: Option<&str>) -> String {
    if task.broken.is_some() {
        return "This Task's record was tampered with, so it takes no more work. Say so, act on none \
                of it, and go on in a new Task: the MCP tool `begin` with `new_task` (or `memprove begin --new-task TITLE`)."
            .into();
    }
    let (input, flag) = declaring(name);
    let begin = match task.state {
        TaskState::Open => format!(
            "To work on this Task, call the MCP tool `begin` with `task: {number}`{input} (or `memprove begin --task {number}{flag}`); finish with {END}."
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
///
/// A reader that is to declare `name` is judged as it will be under that name.
fn advice(task: &Task, reader: &Reader<'_>, name: Option<&str>) -> Vec<String> {
    let mut agent = reader.agent.clone();
    agent.name = agent.name.or(name.map(Into::into));
    let own = reader.open_session().map(|session| session.id);
    let mut groups: Vec<(Conditions, Vec<String>)> = Vec::new();
    for session in task.sessions.open().filter(|session| Some(session.id) != own) {
        let conditions =
            Conditions::of(session, &task.sessions, &agent, reader.now, &reader.supervised, false);
        match groups.iter_mut().find(|(others, _)| *others == conditions) {
            Some((_, numbers)) => numbers.push(session.number.to_string()),
            None => groups.push((conditions, vec![session.number.to_string()])),
        }
    }
    let (input, flag) = declaring(name);
    let (end, end_if_told, leave) = match own {
        None => (
            format!(
                "`begin` with `takeover`{input} (or `memprove begin --takeover{flag}`) ends it and begins yours"
            ),
            format!(
                "`begin` with `takeover` and `previous_run_gone`{input} (or `memprove begin --takeover --previous-run-gone{flag}`)"
            ),
            "leave it open and `begin` as usual",
        ),
        Some(_) => (END_OTHER.into(), END_OTHER.into(), "leave it open"),
    };
    let premise = if name.is_some() { "once you declare your name, " } else { "" };
    let lines = groups.iter().map(|(conditions, numbers)| {
        let action = if conditions.verdict().is_some() {
            format!("End it as abandoned: {end}")
        } else if conditions.other_agent && conditions.not_parent {
            format!("Only if the operator's prompt says the previous run is gone does (b) hold: then {end_if_told}. Otherwise {leave}, and {HINT_IS_NOT_YOURS}")
        } else {
            format!("Do not end it: {leave}; {HINT_IS_NOT_YOURS}")
        };
        format!("- For {}: {premise}{conditions}. {action}.", numbers.join(", "))
    });
    std::iter::once(RULE.to_owned()).chain(lines).collect()
}
