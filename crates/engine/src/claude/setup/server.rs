//! The MCP server's entry, in `.mcp.json` or at Claude Code's local scope.

use std::path::{Path, PathBuf};

use baton_core::failure::Failure;
use serde_json::{Value, json};

use super::paths;
use crate::setup::edit::Edit;
use crate::setup::json::{self, Document};
use crate::setup::{Program, SetupTarget, file};

/// Where Claude Code finds the server.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Scope {
    /// The project's `.mcp.json`.
    Project,
    /// The project's entry in Claude Code's own config, which outranks `.mcp.json`.
    Local,
}

pub const NAME: &str = "memprove";

pub fn entry(program: &Program) -> Value {
    // Without `alwaysLoad` the tools stay hidden until the agent searches for them.
    json!({ "type": "stdio", "command": program.as_str(), "args": ["mcp", "serve"], "alwaysLoad": true })
}

/// Whether [`entry`] made it, for any `memprove`. The person may have added to it, such as an `env`.
fn is_ours(entry: &Value) -> bool {
    entry["args"] == json!(["mcp", "serve"])
        && entry["alwaysLoad"] == true
        && entry["command"].as_str().is_some_and(|command| Path::new(command).is_absolute())
}

pub struct Server<'a> {
    pub target: &'a SetupTarget,
    pub scope: Scope,
}

impl Server<'_> {
    /// The entry under our name, whoever wrote it.
    pub fn registered(&self) -> Result<Option<Value>, Failure> {
        let text = file::read(&self.path())?.filter(|text| text.contains(NAME));
        let config = json::parse(&self.path(), &text.unwrap_or_default())?;
        Ok(Some(json::at(&config, &self.keys()?).clone()).filter(|entry| !entry.is_null()))
    }

    fn keys(&self) -> Result<Vec<&str>, Failure> {
        let root = &self.target.project.root;
        match (self.scope, root.to_str()) {
            (Scope::Project, _) => Ok(vec!["mcpServers", NAME]),
            (Scope::Local, Some(root)) => Ok(vec!["projects", root, "mcpServers", NAME]),
            (Scope::Local, None) => Err(Failure::new(format!(
                "Claude Code cannot name {}, which is not UTF-8",
                root.display()
            ))
            .hint("rename the folder")),
        }
    }
}

impl Edit for Server<'_> {
    fn path(&self) -> PathBuf {
        match self.scope {
            Scope::Project => paths::mcp_json(self.target),
            Scope::Local => paths::client_config(self.target),
        }
    }

    fn part(&self) -> &'static str {
        "the MCP server"
    }

    fn is_client_config(&self) -> bool {
        self.scope == Scope::Local
    }

    fn add(&self, text: &str) -> Result<String, Failure> {
        let (document, keys) = (Document::open(&self.path(), text)?, self.keys()?);
        let program = &self.target.program;
        match json::at(&document.value, &keys) {
            _ if document.find(&keys).is_none() => {
                document
                    .object(&keys[..keys.len() - 1])?
                    .append(NAME, json::input(&entry(program)));
            }
            old if !is_ours(old) => {
                let place = self.target.show(&self.path());
                return Err(Failure::new(format!(
                    "{place} has a server named {NAME} that this command did not write"
                ))
                .hint(format!(
                    "rename it or run `claude mcp remove {NAME}`, then run this again"
                )));
            }
            old if old["command"] != program.as_str() => {
                if let Some(command) = Document::property(&document.object(&keys)?, "command") {
                    command.set_value(program.as_str().into());
                }
            }
            _ => {}
        }
        Ok(document.text())
    }

    fn remove(&self, text: &str, original: Option<&str>) -> Result<String, Failure> {
        if !text.contains(NAME) {
            return Ok(text.to_owned());
        }
        let (document, keys) = (Document::open(&self.path(), text)?, self.keys()?);
        if is_ours(json::at(&document.value, &keys)) {
            document.remove(&keys);
            document.prune(&keys, &json::parse(&self.path(), original.unwrap_or_default())?);
        }
        Ok(document.text())
    }
}
