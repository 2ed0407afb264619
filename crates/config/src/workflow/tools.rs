//! A workflow's `tools` and `mcp-servers`: all that its agent may use.

use std::collections::{BTreeMap, BTreeSet};

use baton_core::text;
use baton_core::tool_limits::{ToolKind, ToolLimits};

use super::Problems;
use crate::Error;
use crate::yaml::{Node, same_key};

/// What a name under `tools` stands for.
#[derive(Clone, Copy)]
enum Named {
    Tool(ToolKind),
    Server(&'static str),
}

const NAMES: [(&str, Named); 12] = [
    ("edit", Named::Tool(ToolKind::Edit)),
    ("bash", Named::Tool(ToolKind::Bash)),
    ("web-fetch", Named::Tool(ToolKind::Fetch)),
    ("web-search", Named::Tool(ToolKind::Search)),
    ("read", Named::Tool(ToolKind::Read)),
    ("write", Named::Tool(ToolKind::Write)),
    ("view", Named::Tool(ToolKind::Read)),
    ("fetch", Named::Tool(ToolKind::Fetch)),
    ("glob", Named::Tool(ToolKind::Glob)),
    ("grep", Named::Tool(ToolKind::Grep)),
    ("github", Named::Server("github")),
    ("playwright", Named::Server("playwright")),
];

const CONNECTION_KEYS: [&str; 9] =
    ["command", "args", "env", "url", "headers", "container", "type", "entrypoint", "registry"];
const NO_CONNECTIONS: &str = "a workflow only names MCP servers, since connection details would let \
                              a project's file start a program or send your data elsewhere";
const CONNECT_IN_ENGINE: &str =
    "set the server up in the engine's own settings, and list its name here";

pub(super) fn read(
    tools: Option<Node<'_>>,
    servers: Option<Node<'_>>,
    problems: &mut Problems,
) -> ToolLimits {
    let mut limits = ToolLimits {
        tools: tools.map(|_| BTreeSet::new()),
        commands: Vec::new(),
        servers: tools.or(servers).map(|_| BTreeMap::new()),
    };
    for (name, node, settings) in problems.limit(servers, Node::named).unwrap_or_default() {
        problems.or_block(add_server(&mut limits, name.trim(), node, settings));
    }
    for (name, node, settings) in problems.limit(tools, Node::named).unwrap_or_default() {
        let letters = |name: &str| name.trim().replace(['-', '_'], "").to_lowercase();
        match NAMES.iter().find(|(known, _)| letters(known) == letters(name)) {
            Some((_, Named::Tool(kind))) => {
                problems.or_block(add_tool(&mut limits, *kind, settings))
            }
            Some((_, Named::Server(server))) => {
                problems.or_block(add_server(&mut limits, server, node, settings))
            }
            None => problems.or_block(Err(unknown_tool(name, node))),
        };
    }
    limits
}

fn unknown_tool(name: &str, node: Node<'_>) -> Error {
    let problem = format!("`{}` is not one of a workflow's tools", text::gist(name, 40));
    let fix = match name.contains(',') {
        true => "write a list in brackets".to_owned(),
        false => crate::yaml::suggest(name, &NAMES.map(|(known, _)| known)),
    };
    node.invalid(problem, fix)
}

fn add_tool(
    limits: &mut ToolLimits,
    kind: ToolKind,
    settings: Option<Node<'_>>,
) -> Result<(), Error> {
    let is_allowed = match settings {
        None => true,
        Some(node) if let Ok(flag) = node.flag() => flag,
        Some(node) if node.is_map() && node.entries()?.is_empty() => true,
        Some(node) if kind == ToolKind::Bash && !node.is_map() => {
            let starts = if node.is_text() { vec![node] } else { node.items("a command")? };
            let starts: Vec<_> = starts.into_iter().map(command_start).collect::<Result<_, _>>()?;
            limits.commands.extend(starts.iter().filter(|start| !start.is_empty()).cloned());
            starts.iter().any(String::is_empty)
        }
        Some(node) => {
            let problem = format!("Baton can't hold {} to these settings", kind.name());
            return Err(
                node.invalid(problem, "remove them, and narrow the tool with a policy rule")
            );
        }
    };
    limits.tools.get_or_insert_default().extend(is_allowed.then_some(kind));
    Ok(())
}

/// The words before a final `*` or `:*`. With none, the entry stands for every command.
fn command_start(node: Node<'_>) -> Result<String, Error> {
    let written = node.text()?.trim();
    let start = [":*", " *"].iter().find_map(|rest| written.strip_suffix(rest));
    let start = if written == "*" { "" } else { start.unwrap_or(written) };
    if start.contains(|c| "*?[]{}()<>|&;$`'\"\\".contains(c)) {
        let problem = format!("`{}` is not the first words of a command", text::gist(written, 60));
        return Err(node.invalid(problem, "write plain words, like `git status` or `npm run:*`"));
    }
    Ok(start.split_whitespace().collect::<Vec<_>>().join(" "))
}

fn add_server(
    limits: &mut ToolLimits,
    name: &str,
    node: Node<'_>,
    settings: Option<Node<'_>>,
) -> Result<(), Error> {
    let is_connection = |key: &str| CONNECTION_KEYS.iter().any(|known| same_key(known, key));
    let keys = settings.filter(|it| it.is_map()).map_or(Ok(Vec::new()), Node::entries)?;
    if !name.chars().all(|c| c.is_alphanumeric() || "-_.".contains(c))
        || settings.is_some_and(|it| it.is_text() && it.flag().is_err())
        || keys.iter().any(|(key, _)| is_connection(key))
    {
        return Err(node.invalid(NO_CONNECTIONS, CONNECT_IN_ENGINE));
    }
    let only = match settings {
        Some(flag) if flag.is_text() => (!flag.flag()?).then(Vec::new),
        Some(settings) => settings.fields(["allowed"])?[0].map(tool_names).transpose()?.flatten(),
        None => None,
    };
    // A server that both keys name gets only what both allow.
    let known = limits.servers.get_or_insert_default().entry(name.to_lowercase()).or_default();
    match (known.as_mut(), only) {
        (Some(known), Some(only)) => known.retain(|tool| only.contains(tool)),
        (None, only) => *known = only,
        (Some(_), None) => {}
    }
    Ok(())
}

/// `None` stands for all of a server's tools.
fn tool_names(node: Node<'_>) -> Result<Option<Vec<String>>, Error> {
    let names = node.texts()?;
    if names.iter().any(|name| name.contains('*') && name != "*") {
        return Err(node.invalid("a tool's name can't have a wildcard", "list each tool"));
    }
    Ok(Some(names).filter(|names| !names.iter().any(|name| name == "*")))
}
