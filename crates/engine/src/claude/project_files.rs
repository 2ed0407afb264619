//! The files of a working copy that Claude Code reads: instructions, settings and MCP servers, with
//! what those import, run or link to.

use std::fs;
use std::path::Path;

use serde_json::Value;

use super::files::read_settings;
use crate::project_files::{self, Layout, Named};

/// The names that Claude Code looks for, in any folder.
const NAMES: [&str; 5] = [".claude", "CLAUDE.md", "CLAUDE.local.md", "AGENTS.md", ".mcp.json"];

/// The keys of settings whose values are commands, or words of one.
const COMMAND_KEYS: [&str; 7] = [
    "command",
    "args",
    "apiKeyHelper",
    "awsAuthRefresh",
    "awsCredentialExport",
    "headersHelper",
    "otelHeadersHelper",
];

pub const LAYOUT: Layout = Layout { names: &NAMES, worktrees: ".claude/worktrees", read };

fn read(path: &Path, full: &Path) -> Named {
    let name = path.file_name().unwrap_or_default();
    let (mut named, mut commands) = (Named::default(), Vec::new());
    if ["settings.json", "settings.local.json", ".mcp.json"].iter().any(|it| name == *it) {
        collect_commands(&read_settings(full), false, &mut commands);
    } else if path.extension().is_some_and(|extension| extension == "md") {
        let text = String::from_utf8_lossy(&fs::read(full).unwrap_or_default()).into_owned();
        named.imports = imports(&text);
        // A command's inline shell, or a hook in the front matter.
        let runs = |line: &&str| line.contains("!`") || line.contains("command:");
        commands.extend(text.lines().filter(runs).map(str::to_owned));
    }
    named.words = commands.iter().flat_map(|command| path_words(command)).collect();
    named
}

fn collect_commands(value: &Value, is_command: bool, found: &mut Vec<String>) {
    match value {
        Value::String(text) if is_command => found.push(text.clone()),
        Value::Array(items) => items.iter().for_each(|it| collect_commands(it, is_command, found)),
        Value::Object(fields) => {
            for (key, value) in fields {
                collect_commands(value, COMMAND_KEYS.contains(&key.as_str()), found);
            }
        }
        _ => {}
    }
}

fn path_words(command: &str) -> Vec<String> {
    let spellings = ["${CLAUDE_PROJECT_DIR:-.}", "${CLAUDE_PROJECT_DIR}", "$CLAUDE_PROJECT_DIR"];
    let command = spellings.iter().fold(command.to_owned(), |text, it| text.replace(it, "."));
    project_files::path_words(&command)
}

/// The paths after an `@`, each also without the punctuation or the `#part` that may follow it.
fn imports(text: &str) -> Vec<String> {
    const SPACE: &str = "\0";
    let text = text.replace("\\ ", SPACE);
    let words = text.split_whitespace().map(|word| word.trim_start_matches(['\u{feff}', '*', '_']));
    let paths = words.filter_map(|word| word.strip_prefix('@')?.split('#').next());
    let forms = paths.flat_map(|it| [it, it.trim_end_matches(|c| ".,;:!?)*_".contains(c))]);
    forms.map(|path| path.replace(SPACE, " ")).collect()
}
