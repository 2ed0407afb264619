//! Who is calling, as the environment tells it.

use std::fmt::Display;
use std::str::FromStr;

use baton_core::failure::Failure;
use baton_core::ids::TaskNumber;
use baton_core::task::{Agent, Caller, Client};
use baton_engine::default_engine;
use baton_engine::setup::Identity;
use baton_tasks::{Operation, Request};

/// How this process came to be started by the engine, if it was.
pub enum Invocation {
    Shell,
    /// A hook is told the conversation in its input.
    Hook(Option<String>),
    Mcp,
}

/// An empty variable counts as unset.
fn variable(name: &str) -> Option<String> {
    let value = std::env::var_os(name)?.to_string_lossy().trim().to_owned();
    (!value.is_empty()).then_some(value)
}

fn parsed<T: FromStr<Err: Display>>(name: &str, what: &str) -> Result<Option<T>, Failure> {
    let parse = |value: String| {
        value.parse().map_err(|error| {
            Failure::new(format!("{name} is not {what}: {error}"))
                .hint(format!("correct or unset {name}"))
        })
    };
    variable(name).map(parse).transpose()
}

/// A request from whoever the environment says is calling, about `task` or else `MEMPROVE_TASK`.
pub fn request(
    invocation: Invocation,
    task: Option<TaskNumber>,
    operation: Operation,
) -> Result<Request, Failure> {
    let given = Agent {
        name: variable("MEMPROVE_AGENT_NAME"),
        role: parsed("MEMPROVE_AGENT_ROLE", "valid")?.unwrap_or_default(),
        parent: parsed("MEMPROVE_PARENT_SESSION", "a Session's id, as `memprove begin` prints it")?,
    };
    let caller = Caller { client: client(invocation), given, declared_name: None, session: None };
    let starts_task = matches!(&operation, Operation::Begin(begin) if begin.new_task.is_some());
    let task = match task {
        None if !starts_task => parsed("MEMPROVE_TASK", "a Task's number")?,
        named => named,
    };
    Ok(Request { caller, task, operation })
}

/// Identifies the client. Its key is empty if the environment names none.
fn client(invocation: Invocation) -> Client {
    if let Some(key) = variable("MEMPROVE_CLIENT_SESSION") {
        return Client { key, process: None };
    }
    let Identity { conversation, pid } =
        default_engine().integration().identify(variable, matches!(invocation, Invocation::Mcp));
    let told = if let Invocation::Hook(conversation) = invocation { conversation } else { None };
    match told.or(conversation) {
        Some(key) => Client { key, process: pid.and_then(process) },
        None => Client::default(),
    }
}

/// A key for a process that no later one shares: its boot, pid namespace, pid and start time.
/// Where the system has no `/proc`, the conversation alone names the client.
fn process(pid: u32) -> Option<String> {
    let boot = std::fs::read_to_string("/proc/sys/kernel/random/boot_id").ok()?;
    let namespace = std::fs::read_link("/proc/self/ns/pid").ok()?;
    let stat = std::fs::read_to_string(format!("/proc/{pid}/stat")).ok()?;
    let started = stat.rsplit_once(')')?.1.split_whitespace().nth(19)?;
    Some(format!("{}/{}/{pid}/{started}", boot.trim(), namespace.display()))
}
