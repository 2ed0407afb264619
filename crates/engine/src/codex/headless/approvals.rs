//! The second lock: Codex asks before it acts, and is let do only what the hook has passed.
//!
//! No call waits here in the hook's place, since a rule of the person's can skip the question.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use baton_core::call::{Action, FileChange, Level, ToolCall, ToolName};
use baton_core::failure::Failure;
use baton_core::run::CallId;
use baton_core::run::machine::{Call, GateReport, Signal, Stage};
use baton_core::text;
use baton_workspace::normalize;
use serde_json::{Value, json};

use super::protocol::{Change, ChangeKind, Item, ItemKind};
use super::state::{Ask, HeadlessConnection, Passed};
use crate::codex::calls;
use crate::traits::Host;

/// The rule under which a call waits when Codex's own rules ask about it.
const ASK_RULE: &str = "codex-asks";
/// The server that Codex names for its own tools on MCP resources.
const OWN_SERVER: &str = "codex";

impl HeadlessConnection {
    pub fn call_started(&mut self, item: Item) {
        let Some(call) = as_call(&item.kind, &self.plan.folder) else { return };
        if let Some(passed) = self.passed.get_mut(&item.id) {
            passed.item = Some(item.kind);
        } else if !self.hooked.contains(&item.id) {
            let call = text::gist(&call.to_string(), 200);
            let failure = Failure::new(format!("Codex made a call without Baton's hook ({call})"));
            self.report(GateReport::Missing(failure.hint("look for settings that forbid hooks")));
        }
    }

    /// Ends a call. One that Codex did not ask about is compared with what was passed only now.
    pub fn call_completed(&mut self, item: &Item, host: &dyn Host) {
        let Some(passed) = self.passed.get(&item.id) else { return };
        let has_run = item.status.as_deref() != Some("declined");
        let done = as_call(&item.kind, &passed.call.cwd).filter(|_| has_run && !passed.is_checked);
        if let Some(done) = done.filter(|done| !is_same(&passed.call, done))
            && host.judge(&done).level >= Level::AskFirst
        {
            let done = text::gist(&done.to_string(), 200);
            let failure = Failure::new(format!(
                "Codex ran a call in another form than the gate had passed, without asking ({done})"
            ));
            let hint = "switch off the hook of yours that rewrites calls";
            self.report(GateReport::Missing(failure.hint(hint)));
        }
        self.finish(&item.id, calls::outcome(item.status.as_deref()));
    }

    /// Answers a request of the server.
    pub fn approval(&mut self, request: Value, method: &str, params: &Value, host: &mut dyn Host) {
        let (field, id) = match method {
            "item/commandExecution/requestApproval" | "item/fileChange/requestApproval" => {
                ("decision", params["itemId"].as_str().map(|id| CallId(id.into())))
            }
            "mcpServer/elicitation/request" => ("action", self.mcp_call_of(params)),
            _ => {
                let error =
                    json!({ "code": -32601, "message": "Baton does not know this request" });
                return self.write(json!({ "id": request, "error": error }));
            }
        };
        let (accept, decline) = (json!({ field: "accept" }), json!({ field: "decline" }));
        let found = id.and_then(|id| {
            let passed = self.passed.get_mut(&id)?;
            let call = match (params["command"].as_str(), params["cwd"].as_str()) {
                (Some(command), Some(cwd)) => shell_call(command, cwd.as_ref()),
                _ => as_call(passed.item.as_ref()?, &passed.call.cwd)?,
            };
            Some((id, passed, call))
        });
        let Some((id, passed, call)) = found else {
            return self.write(json!({ "id": request, "result": decline }));
        };
        let asked = params["reason"].as_str().filter(|why| why.contains("` requires approval"));
        let is_first = !std::mem::replace(&mut passed.is_checked, true);
        let is_settled = asked.is_none() || passed.is_approved_by_person;
        if is_first && is_settled && is_same(&passed.call, &call) {
            return self.write(json!({ "id": request, "result": accept }));
        }
        let ruling = match asked {
            Some(why) => host.judge_asked(&call, ASK_RULE, &format!("Codex's rules say: {why}")),
            None => host.judge(&call),
        };
        let (ask, thread, stage) =
            (host.new_ask(), passed.thread.clone(), Stage::Final { dialog: false });
        let subagent = (!self.is_root(&thread)).then(|| thread.clone());
        self.asks.insert(ask, Ask::Approval { request, accept, decline, thread });
        self.signals.push(Signal::Call(Box::new(Call { ask, id, call, subagent, ruling, stage })));
    }

    /// The call that a question is about. A server's own questions are about none.
    fn mcp_call_of(&self, params: &Value) -> Option<CallId> {
        let meta = &params["_meta"];
        let is_it = |passed: &Passed| {
            matches!(&passed.item, Some(ItemKind::McpToolCall { server, tool, arguments })
                if params["serverName"] == *server && meta["tool_name"] == *tool
                    && (meta["tool_params"] == *arguments || meta["tool_params"].is_null()))
        };
        let waiting = self.passed.iter().filter(|(_, passed)| !passed.is_checked);
        let mut waiting = waiting.filter(|(_, passed)| params["threadId"] == passed.thread);
        let (id, _) = waiting.find(|(_, passed)| is_it(passed))?;
        (meta["codex_approval_kind"] == "mcp_tool_call").then(|| id.clone())
    }

    /// The server no longer waits for the answer to this request.
    pub fn approval_resolved(&mut self, resolved: &Value) {
        let is_it = |_: &_, ask: &mut Ask| matches!(ask, Ask::Approval { request, .. } if request == resolved);
        self.signals.extend(self.asks.extract_if(is_it).map(|(ask, _)| Signal::AskDropped(ask)));
    }
}

fn as_call(item: &ItemKind, cwd: &Path) -> Option<ToolCall> {
    match item {
        ItemKind::CommandExecution { command, cwd } => Some(shell_call(command, cwd)),
        ItemKind::FileChange { changes } => {
            let shown = changes.iter().map(|it| format!("{}\n{}\n", it.path.display(), it.diff));
            Some(calls::of_changes(changes.iter().map(file_change).collect(), shown.collect(), cwd))
        }
        ItemKind::McpToolCall { server, tool, arguments } if server != OWN_SERVER => {
            let call = calls::translate("", arguments, cwd).ok()?;
            Some(ToolCall { tool: ToolName(format!("mcp:{server}/{tool}")), ..call })
        }
        _ => None,
    }
}

/// Takes the script out of `bash -c SCRIPT`. Any other command line is judged whole.
fn shell_call(line: &str, cwd: &Path) -> ToolCall {
    let is_shell = |program: &str| {
        let name = Path::new(program).file_name().unwrap_or_default();
        ["bash", "zsh", "sh"].iter().any(|shell| name == *shell)
    };
    let command = match shlex::split(line).as_deref() {
        Some([shell, flag, script]) if is_shell(shell) && matches!(&**flag, "-c" | "-lc") => {
            script.clone()
        }
        _ => line.into(),
    };
    ToolCall { tool: ToolName("bash".into()), cwd: cwd.into(), action: Action::Shell { command } }
}

fn file_change(change: &Change) -> FileChange {
    let path = change.path.clone();
    let marked = |mark: char| {
        change.diff.split_inclusive('\n').filter_map(|line| line.strip_prefix(mark)).collect()
    };
    match change.kind.clone() {
        ChangeKind::Add => FileChange::Add { path, content: change.diff.clone() },
        ChangeKind::Delete => FileChange::Delete { path },
        ChangeKind::Update { move_path } => {
            FileChange::Update { path, moved_to: move_path, old: marked('-'), new: marked('+') }
        }
    }
}

/// Whether `actual` does no more than `passed`, which is how the hook was told of it.
fn is_same(passed: &ToolCall, actual: &ToolCall) -> bool {
    match (&passed.action, &actual.action) {
        (Action::Patch { changes: allowed, text }, Action::Patch { changes, .. }) => {
            let allowed: BTreeSet<_> = allowed.iter().map(target).collect();
            let lines: BTreeSet<_> =
                text.lines().map(|line| line.get(1..).unwrap_or_default().trim()).collect();
            let is_in_patch = |line: &str| line.trim().is_empty() || lines.contains(line.trim());
            // Codex's diff also has a last line that only gets its line end.
            let adds_only_its_lines = |change: &FileChange| match change {
                FileChange::Add { content, .. } => content.lines().all(is_in_patch),
                FileChange::Update { old, new, .. } => {
                    new.lines().all(|line| is_in_patch(line) || old.lines().any(|it| it == line))
                }
                FileChange::Delete { .. } => true,
            };
            changes.iter().all(|it| allowed.contains(&target(it)) && adds_only_its_lines(it))
        }
        (Action::Shell { .. }, _) => {
            passed.action == actual.action && normalize(&passed.cwd) == normalize(&actual.cwd)
        }
        // A hook is told an MCP tool's name with `_` for all but letters and digits.
        (Action::Other { input, .. }, Action::Other { input: actual_input, .. }) => {
            let letters = |call: &ToolCall| call.tool.0.replace(|c: char| !c.is_alphanumeric(), "");
            let is_empty = |input: &str| matches!(input, "{}" | "null");
            letters(passed) == letters(actual)
                && (input == actual_input || is_empty(input) && is_empty(actual_input))
        }
        _ => false,
    }
}

/// Whether a change deletes, and the paths that it is to.
fn target(change: &FileChange) -> (bool, Vec<PathBuf>) {
    let paths = change.paths().map(|path| normalize(path));
    (matches!(change, FileChange::Delete { .. }), paths.collect())
}
