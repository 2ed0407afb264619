//! The MCP server's entry, in `.codex/config.toml`.

use std::path::{Path, PathBuf};

use baton_core::failure::Failure;
use serde_json::{Value, json};
use toml_edit::{Array, DocumentMut, Item, Table, TableLike};

use super::paths;
use crate::setup::edit::Edit;
use crate::setup::{Program, SetupTarget};

pub const NAME: &str = "memprove";
pub const APPROVAL: &str = "default_tools_approval_mode";
const SERVERS: &str = "mcp_servers";
const BYTE_ORDER_MARK: &str = "\u{feff}";

/// What says who calls and where the ledger is. Codex gives a server only the variables named.
const VARIABLES: [&str; 9] = [
    "MEMPROVE_AGENT_NAME",
    "MEMPROVE_AGENT_ROLE",
    "MEMPROVE_CLIENT_SESSION",
    "MEMPROVE_LEDGER_URL",
    "MEMPROVE_PARENT_SESSION",
    "MEMPROVE_TASK",
    "XDG_CONFIG_HOME",
    "XDG_DATA_HOME",
    "XDG_STATE_HOME",
];

pub fn entry(program: &Program, allow_tools: bool) -> Value {
    let mut entry = json!({
        "command": program.as_str(),
        "args": ["mcp", "serve"],
        "env_vars": VARIABLES,
        // Or the model is not shown the tools.
        "omit_tools_from": ["deferred", "code_mode"],
    });
    if allow_tools {
        entry[APPROVAL] = "approve".into();
    }
    entry
}

pub fn as_toml(program: &Program) -> String {
    let mut table = Table::new();
    fill(&mut table, &entry(program, true));
    format!("[{SERVERS}.{NAME}]\n{table}")
}

/// Sets the program, and adds what else is missing. The person's own values stay.
fn fill(table: &mut dyn TableLike, entry: &Value) {
    for (key, value) in entry.as_object().into_iter().flatten() {
        let has_moved = key == "command" && table.get(key).and_then(Item::as_str) != value.as_str();
        if has_moved || !table.contains_key(key) {
            let words = value.as_array().into_iter().flatten().filter_map(Value::as_str);
            let list = || toml_edit::value(words.collect::<Array>());
            table.insert(key, value.as_str().map_or_else(list, toml_edit::value));
        }
    }
}

pub fn parse(path: &Path, text: &str) -> Result<DocumentMut, Failure> {
    let parsed = text.trim_start_matches(BYTE_ORDER_MARK).parse::<DocumentMut>();
    parsed.map_err(|error| malformed(path, error.to_string().trim_end()))
}

fn malformed(path: &Path, cause: &str) -> Failure {
    let failure = Failure::new(format!("{} is malformed", path.display()));
    Failure { causes: vec![cause.into()], ..failure }.hint("correct it, then run this again")
}

/// The server that has our name.
pub fn registered(document: &DocumentMut) -> Option<&Item> {
    document.get(SERVERS)?.get(NAME)
}

fn is_ours(entry: &Item) -> bool {
    let args = entry.get("args").and_then(Item::as_array);
    args.is_some_and(|args| args.iter().map(|arg| arg.as_str()).eq([Some("mcp"), Some("serve")]))
}

/// The edited document, with the mark and the line endings of the `original` text.
fn render(document: &DocumentMut, original: &str) -> String {
    let mark = if original.starts_with(BYTE_ORDER_MARK) { BYTE_ORDER_MARK } else { "" };
    let text = format!("{mark}{document}");
    if original.contains("\r\n") { text.replace("\r\n", "\n").replace('\n', "\r\n") } else { text }
}

pub struct Server<'a> {
    pub target: &'a SetupTarget,
    pub program: Program,
    pub allow_tools: bool,
}

impl Edit for Server<'_> {
    fn path(&self) -> PathBuf {
        paths::config(self.target)
    }

    fn part(&self) -> &'static str {
        "the MCP server"
    }

    fn add(&self, text: &str) -> Result<String, Failure> {
        let (path, entry) = (self.path(), entry(&self.program, self.allow_tools));
        let mut document = parse(&path, text)?;
        let before = document.to_string();
        if registered(&document).is_some_and(|found| !is_ours(found)) {
            let place = self.target.show(&path);
            let problem =
                format!("{place} has a server named {NAME} that this command did not write");
            return Err(Failure::new(problem).hint("rename or remove it, then run this again"));
        }
        let mut implicit = Table::new();
        implicit.set_implicit(true);
        let servers = document.entry(SERVERS).or_insert(Item::Table(implicit));
        let empty = if servers.is_value() {
            toml_edit::value(toml_edit::InlineTable::new())
        } else {
            toml_edit::table()
        };
        let table = servers
            .as_table_like_mut()
            .and_then(|servers| servers.entry(NAME).or_insert(empty).as_table_like_mut())
            .ok_or_else(|| malformed(&path, &format!("`{SERVERS}` is not a table")))?;
        fill(table, &entry);
        Ok(if document.to_string() == before { text.to_owned() } else { render(&document, text) })
    }

    fn remove(&self, text: &str, original: Option<&str>) -> Result<String, Failure> {
        let mut document = parse(&self.path(), text)?;
        let original = parse(&self.path(), original.unwrap_or_default())?;
        if !registered(&document).is_some_and(is_ours) || registered(&original).is_some() {
            return Ok(text.to_owned());
        }
        let removed = document[SERVERS].as_table_like_mut().and_then(|all| all.remove(NAME));
        // A comment above the entry is the person's.
        let above = removed.as_ref().and_then(|entry| entry.as_table()?.decor().prefix()?.as_str());
        if let Some(comment) = above.filter(|above| !above.trim().is_empty()) {
            let trailing = format!("{comment}{}", document.trailing().as_str().unwrap_or_default());
            document.set_trailing(trailing);
        }
        Ok(render(&document, text))
    }
}
