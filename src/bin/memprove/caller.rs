//! Who is calling, as the environment tells it.

use std::fmt::Display;
use std::str::FromStr;

use baton::mcp::Meta;
use baton_core::failure::Failure;
use baton_core::ids::TaskNumber;
use baton_core::task::{Agent, Caller, Client};
use baton_engine::Engine;
use baton_engine::setup::Identity;
use baton_platform::process;
use baton_tasks::{Operation, Request};

/// How this process came to be started by the engine, if it was.
pub enum Invocation<'a> {
    Shell,
    /// A hook is told the conversation in its input.
    Hook(&'static dyn Engine, Option<String>),
    Mcp(&'a Meta),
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
    invocation: Invocation<'_>,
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

/// Identifies the client. Its key is empty if nothing names one.
fn client(invocation: Invocation<'_>) -> Client {
    if let Some(key) = variable("MEMPROVE_CLIENT_SESSION") {
        return Client { key, process: None };
    }
    let identity = match invocation {
        Invocation::Shell => innermost(false),
        Invocation::Hook(engine, told) => {
            let found = engine.integration().identify(variable, false);
            Some(Identity { conversation: told.or(found.conversation), pid: found.pid })
        }
        Invocation::Mcp(meta) => {
            let mut engines = baton_engine::all().iter();
            let told = engines.find_map(|engine| engine.integration().conversation_of_call(meta));
            told.map(|key| Identity { conversation: Some(key), pid: None })
                .or_else(|| innermost(true))
        }
    };
    match identity {
        Some(Identity { conversation: Some(key), pid }) => {
            Client { key, process: pid.and_then(process::identity) }
        }
        _ => Client::default(),
    }
}

/// The engine that the environment names. One that another has started passes on the variables of
/// both, and then the nearer ancestor of this process counts.
fn innermost(is_mcp_server: bool) -> Option<Identity> {
    let engines = baton_engine::all().iter();
    let mut named: Vec<_> = engines
        .map(|engine| (engine.id(), engine.integration().identify(variable, is_mcp_server)))
        .filter(|(_, identity)| identity.conversation.is_some())
        .collect();
    if named.len() > 1 {
        let nearest = process::ancestors().into_iter().find_map(|(pid, name)| {
            named.iter().position(|(id, it)| it.pid == Some(pid) || name.starts_with(id.as_str()))
        });
        // A sandbox may hide the ancestors, and with them an outer engine's pid.
        let nearest = nearest.or_else(|| named.iter().position(|(_, it)| it.pid.is_none()));
        named.swap(0, nearest.unwrap_or(0));
    }
    named.into_iter().next().map(|(_, identity)| identity)
}
