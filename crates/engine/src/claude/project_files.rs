//! The files of a working copy that Claude Code reads: instructions, settings and MCP servers, with
//! what those import, run or link to.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use baton_workspace::normalize;
use serde_json::Value;

use super::files::{entries, read_settings};

const FOLDER: &str = ".claude";
/// The names that Claude Code looks for, in any folder.
const NAMES: [&str; 5] = [FOLDER, "CLAUDE.md", "CLAUDE.local.md", "AGENTS.md", ".mcp.json"];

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

/// One file out of these is of no use, and would make the folder look installed or built.
const GENERATED: [&str; 7] = ["node_modules", ".venv", "venv", "vendor", "target", "build", "dist"];
/// A larger file is data, and neither a script nor instructions.
const MAX_NAMED_BYTES: u64 = 16 << 20;
const MAX_LINKS: usize = 40;

/// `config` is the person's own folder, which is not the project's even where it lies in it.
pub fn find(
    top: &Path,
    subfolder: Option<&Path>,
    listed: &BTreeSet<PathBuf>,
    config: &Path,
) -> BTreeSet<PathBuf> {
    let start = subfolder.unwrap_or(Path::new(""));
    let is_name = |path: &&Path| NAMES.iter().any(|name| path.ends_with(name));
    let named = listed.iter().filter_map(|path| path.ancestors().filter(is_name).last());
    let mut roots: BTreeSet<PathBuf> = named.map(Path::to_owned).collect();
    roots.extend(start.ancestors().flat_map(|folder| NAMES.map(|name| folder.join(name))));

    let config = config.canonicalize().unwrap_or_else(|_| config.to_owned());
    let mut search =
        Search { top, start, listed, config, found: BTreeSet::new(), seen: BTreeSet::new() };
    for root in &roots {
        search.visit(root, root.parent().unwrap_or(root));
    }
    search.found
}

struct Search<'a> {
    top: &'a Path,
    start: &'a Path,
    listed: &'a BTreeSet<PathBuf>,
    config: PathBuf,
    found: BTreeSet<PathBuf>,
    seen: BTreeSet<PathBuf>,
}

impl Search<'_> {
    /// Takes a file or a whole folder. `owner` is the folder whose settings led to it.
    fn visit(&mut self, path: &Path, owner: &Path) {
        let Some(real) = self.follow_links(path) else { return };
        let full = self.top.join(&real);
        let is_foreign = path.ends_with(".git")
            || path.ends_with(Path::new(FOLDER).join("worktrees"))
            || full == self.config
            || real.as_os_str().is_empty();
        if is_foreign || !self.seen.insert(real.clone()) {
            return;
        }
        if full.is_dir() {
            for entry in entries(&full) {
                self.visit(&path.join(entry.file_name().unwrap_or_default()), owner);
            }
        } else if full.is_file() {
            self.found.insert(real.clone());
            self.read(path, &real, owner);
        }
    }

    /// Takes the links on the way, and returns where they lead if that is in the working copy.
    fn follow_links(&mut self, path: &Path) -> Option<PathBuf> {
        let mut path = path.to_owned();
        for _ in 0..MAX_LINKS {
            path = normalize(&self.top.join(path)).strip_prefix(self.top).ok()?.to_owned();
            let links = path.ancestors().filter(|part| self.top.join(part).is_symlink());
            let Some(link) = links.filter(|link| link.file_name().is_some()).last() else {
                return Some(path);
            };
            self.found.insert(link.to_owned());
            let target = link.with_file_name(self.top.join(link).read_link().ok()?);
            path = target.join(path.strip_prefix(link).ok()?);
        }
        None
    }

    /// Follows what a file names. It is read as what its `path` says, wherever it really is.
    fn read(&mut self, path: &Path, real: &Path, owner: &Path) {
        let (name, full) = (path.file_name().unwrap_or_default(), self.top.join(real));
        let mut commands = Vec::new();
        if ["settings.json", "settings.local.json", ".mcp.json"].iter().any(|it| name == *it) {
            collect_commands(&read_settings(&full), false, &mut commands);
        } else if path.extension().is_some_and(|extension| extension == "md") {
            let text = String::from_utf8_lossy(&fs::read(full).unwrap_or_default()).into_owned();
            let folders = [path.parent(), real.parent(), Some(owner)];
            for import in imports(&text) {
                for folder in folders.into_iter().flatten() {
                    self.visit_named(&folder.join(&import), owner);
                }
            }
            // A command's inline shell, or a hook in the front matter.
            let runs = |line: &&str| line.contains("!`") || line.contains("command:");
            commands.extend(text.lines().filter(runs).map(str::to_owned));
        }
        for word in commands.iter().flat_map(|command| path_words(command)) {
            for folder in [owner, self.start] {
                self.visit_script(&normalize(&folder.join(&word)), owner);
            }
        }
    }

    /// Returns whether `path` is a file to take.
    fn visit_named(&mut self, path: &Path, owner: &Path) -> bool {
        let about = self.top.join(path).metadata();
        let is_small = about.is_ok_and(|file| file.is_file() && file.len() <= MAX_NAMED_BYTES);
        if is_small {
            self.visit(path, owner);
        }
        is_small
    }

    /// A script in an ignored folder comes with the files beside it, which it may load.
    fn visit_script(&mut self, path: &Path, owner: &Path) {
        let is_generated = path.iter().any(|part| GENERATED.iter().any(|name| part == *name));
        if is_generated || path.is_absolute() || !self.visit_named(path, owner) {
            return;
        }
        let folder = path.parent().unwrap_or(path);
        if folder.ancestors().any(|part| self.listed.contains(part)) {
            for entry in entries(&self.top.join(folder)) {
                self.visit_named(&folder.join(entry.file_name().unwrap_or_default()), owner);
            }
        }
    }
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

/// What may be a path from the project's folder: the whole text, a quoted part or a word.
fn path_words(command: &str) -> Vec<String> {
    let spellings = ["${CLAUDE_PROJECT_DIR:-.}", "${CLAUDE_PROJECT_DIR}", "$CLAUDE_PROJECT_DIR"];
    let command = spellings.iter().fold(command.to_owned(), |text, it| text.replace(it, "."));
    let unquoted = command.replace(['"', '\''], "");
    let words = unquoted.split(|c: char| c.is_whitespace() || ";&|<>()=`".contains(c));
    let parts = words.chain(command.split(['"', '\''])).filter(|part| !part.is_empty());
    parts.map(str::to_owned).collect()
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
