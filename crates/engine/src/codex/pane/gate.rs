//! The hook that brings each call to the gate. It holds a call until the inbox has an answer,
//! since Codex shows no dialog while a hook runs.

use baton_core::call::Action;
use baton_core::run::machine::{AskId, Call, Response, Signal, Stage};
use baton_core::run::{CallId, CallOutcome};

use super::state::{Ask, OpenCall, PaneConnection};
use crate::codex::calls;
use crate::codex::hooks::{self, ToolUse};
use crate::traits::{Host, Output};

const UNSUPERVISED: &str = "Baton no longer supervises this conversation, but Codex still has the \
    run's full access, so this call did not run. Tell the person to choose a mode that asks with \
    /permissions, or to run `lk take-over`, which opens it with their own settings.";

impl PaneConnection {
    /// `skips_prompts` says that Codex would run the call without asking the person.
    pub fn propose(
        &mut self,
        ask: AskId,
        thread: String,
        used: ToolUse,
        skips_prompts: bool,
        host: &dyn Host,
    ) {
        let item = used.parent_tool_use_id.as_ref().unwrap_or(&used.tool_use_id).clone();
        if let Some(hooked) = &mut self.hooked {
            hooked.extend([item.clone(), used.tool_use_id.clone()]);
        }
        let (call, ruling) = match calls::judge(&used, host) {
            Ok(judged) => judged,
            Err(reason) => {
                self.finish_calls(CallOutcome::Refused, |_, open| open.item == item);
                return self.output.push(Output::Hook(ask, hooks::deny(&reason)));
            }
        };
        let (id, subagent, stage) = (used.tool_use_id, used.agent_id, Stage::ProposedWithoutDialog);
        let open = OpenCall { thread, item, call: call.clone(), is_allowed: false };
        self.calls.insert(id.clone(), open);
        self.asks.insert(ask, Ask::Call { id: id.clone(), skips_prompts });
        self.signals.push(Signal::Call(Box::new(Call { ask, id, call, subagent, ruling, stage })));
    }

    /// Returns what the hook prints.
    pub fn decide(&mut self, id: &CallId, skips_prompts: bool, response: &Response) -> String {
        let refusal = match response {
            Response::Abstain if self.has_borrowed_access && skips_prompts => Some(UNSUPERVISED),
            _ => hooks::refusal(response),
        };
        if let Some(open) = self.calls.get_mut(id) {
            open.is_allowed = refusal.is_none();
            let is_recorded =
                matches!(open.call.action, Action::Shell { .. } | Action::Patch { .. })
                    || open.call.tool.0.starts_with("mcp:");
            if refusal.is_some() || !is_recorded {
                let item = open.item.clone();
                let outcome = refusal.map_or(CallOutcome::Succeeded, |_| CallOutcome::Refused);
                self.finish_calls(outcome, |_, open| open.item == item);
            }
        }
        refusal.map(hooks::deny).unwrap_or_default()
    }
}
