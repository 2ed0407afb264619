//! The keeper's side of one Codex in a terminal: its hooks, and how each is answered.

use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use baton_core::run::machine::{AskId, Opening, Prompter, Response, Signal};
use baton_core::run::notes::MessageBatch;
use serde::Deserialize;
use serde_json::json;

use super::rollout::Rollout;
use super::state::{Ask, Context, PaneConnection};
use crate::codex::hooks::{self, Hook, HookEvent};
use crate::traits::{Connection, Host, Output};

/// How long after a key a `!` command, which fires no hook, may still begin.
const ACTIVE_FOR: Duration = Duration::from_secs(5);

/// Where and when a hook runs.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Place {
    hook_event_name: String,
    prompt: String,
    cwd: PathBuf,
    /// `None` in a side conversation, which Codex does not keep.
    transcript_path: Option<PathBuf>,
    turn_id: Option<String>,
    agent_id: Option<String>,
    permission_mode: String,
}

impl Connection for PaneConnection {
    fn read_line(&mut self, _: &[u8], _: &mut dyn Host) {}

    fn read_hook(&mut self, ask: AskId, input: &str, host: &mut dyn Host) {
        let Hook { session_id: conversation, event } = match hooks::parse(input) {
            Ok(hook) => hook,
            Err(printed) => return self.output.push(Output::Hook(ask, printed)),
        };
        let place: Place = serde_json::from_str(input).unwrap_or_default();
        self.show_gate();
        // What Codex did before this hook comes before it in the record.
        self.read_rollouts();
        let thread = place.agent_id.clone().unwrap_or_else(|| conversation.to_string());
        self.follow(&thread, &place);
        let is_conversation = place.agent_id.is_none() && place.transcript_path.is_some();
        let is_prompt = place.hook_event_name == "UserPromptSubmit";
        match event {
            HookEvent::PreToolUse(used) => {
                let skips_prompts = place.permission_mode == "bypassPermissions";
                self.propose(ask, thread, used, skips_prompts, host);
            }
            _ if !is_conversation || !self.holds(&place.cwd) => {
                let is_astray = is_prompt && is_conversation;
                let printed = if is_astray { self.refuse_prompt() } else { String::new() };
                self.output.push(Output::Hook(ask, printed));
            }
            HookEvent::SessionStart { source } => {
                // Codex reports `/new` as it does its own start.
                let how = match (hooks::opening(&source), std::mem::take(&mut self.starts_fresh)) {
                    (Opening::Fresh, false) => Opening::Cleared,
                    (how, _) => how,
                };
                self.conversation = Some(conversation);
                self.await_context(ask, ask, "SessionStart");
                if let Some(context) = self.contexts.get_mut(&ask) {
                    context.texts.extend(self.instructions.take());
                }
                self.signals.push(Signal::Opened { ask, conversation, how });
            }
            _ if is_prompt => {
                // No hook tells of a `/resume` of a conversation that this pane has had open.
                if self.conversation.replace(conversation) != Some(conversation) {
                    let (part, how) = (host.new_ask(), Opening::Resumed);
                    self.await_context(ask, part, "UserPromptSubmit");
                    self.signals.push(Signal::Opened { ask: part, conversation, how });
                }
                let is_launch = std::mem::take(&mut self.launch_prompt_is_next);
                let by = if is_launch { Prompter::Launch } else { Prompter::Person };
                self.await_context(ask, ask, "UserPromptSubmit");
                self.signals.push(Signal::Prompted { ask, by, text: place.prompt });
            }
            _ => self.output.push(Output::Hook(ask, String::new())),
        }
    }

    fn deliver(&mut self, _: MessageBatch) {}

    fn respond(&mut self, ask: AskId, response: &Response) -> bool {
        match self.asks.remove(&ask) {
            None => return false,
            Some(Ask::Call { id, skips_prompts }) => {
                let printed = self.decide(&id, skips_prompts, response);
                self.output.push(Output::Hook(ask, printed));
            }
            Some(Ask::Context(hook)) => self.add_context(hook, response),
        }
        true
    }

    fn key_pressed(&mut self) {
        self.last_key = Some(Instant::now());
    }

    fn wants_poll(&self) -> bool {
        self.last_key.is_some_and(|pressed| pressed.elapsed() < ACTIVE_FOR)
            || !self.turns.is_empty()
            || !self.calls.is_empty()
    }

    fn poll(&mut self) {
        self.read_rollouts();
    }

    fn take_signals(&mut self) -> Vec<Signal> {
        std::mem::take(&mut self.signals)
    }

    fn take_output(&mut self) -> Vec<Output> {
        std::mem::take(&mut self.output)
    }
}

impl PaneConnection {
    fn follow(&mut self, thread: &str, place: &Place) {
        // A turn is only known to end where its thread has a file.
        let Some(path) = &place.transcript_path else { return };
        let is_new = !self.rollouts.contains_key(thread);
        if is_new && path.to_string_lossy().contains(thread) {
            self.rollouts.insert(thread.into(), Rollout::from_now(path.clone()));
        }
        // A script's call may come after its turn.
        let is_in_turn = is_new || place.hook_event_name != "PreToolUse";
        if let Some(turn) = &place.turn_id
            && is_in_turn
            && self.rollouts.contains_key(thread)
        {
            self.turns.insert(thread.into(), turn.clone());
        }
    }

    fn holds(&self, folder: &Path) -> bool {
        folder.canonicalize().unwrap_or_else(|_| folder.to_owned()).starts_with(&self.workdir)
    }

    /// `/new` and `/fork` offer a worktree of Codex's own, where the run would never find the work.
    fn refuse_prompt(&self) -> String {
        let reason = format!(
            "This pane belongs to the run in {}, and work elsewhere would not be saved with it. \
             Go back with /resume, or leave with /exit.",
            self.workdir.display()
        );
        json!({ "decision": "block", "reason": reason }).to_string()
    }

    fn await_context(&mut self, hook: AskId, part: AskId, event: &'static str) {
        let context = Context { event, unanswered: 0, texts: Vec::new() };
        self.contexts.entry(hook).or_insert(context).unanswered += 1;
        self.asks.insert(part, Ask::Context(hook));
    }

    fn add_context(&mut self, hook: AskId, response: &Response) {
        let Some(mut context) = self.contexts.remove(&hook) else { return };
        if let Response::Text(text) = response {
            context.texts.push(text.clone());
        }
        context.unanswered -= 1;
        if context.unanswered > 0 {
            self.contexts.insert(hook, context);
        } else if context.texts.is_empty() {
            self.output.push(Output::Hook(hook, String::new()));
        } else {
            let printed = hooks::context(context.event, &context.texts.join("\n\n"));
            self.output.push(Output::Hook(hook, printed));
        }
    }
}
