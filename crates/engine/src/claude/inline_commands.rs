//! The inline `` !`command` `` of a slash command or a skill.
//!
//! Claude Code calls no hook for one and shows no dialog, so only the guard plugin sees it. The
//! plugin can wait for ten minutes at a time, and asks again for as long as the call is held.

use baton_core::call::Level;
use baton_core::run::machine::{AskId, Call, Fault, Response, Signal, Stage};
use baton_core::run::{CallId, CallOutcome};
use baton_core::text;
use serde_json::json;

use super::calls::{self, ToolUse};
use super::guard::{InlineCommand, Reach};
use super::message::Message;
use super::replies::refusal;
use super::state::{Ask, ClaudeConnection};
use crate::traits::{Host, Output};

/// How Claude Code's answer begins when a line of a command was refused, or failed.
const FAILURES: [&str; 2] = ["Shell command permission check failed", "Shell command failed"];

/// The id of the requests that set and lift the catch-all rule.
pub(super) const CATCH_ALL: &str = "catch_all";

impl ClaudeConnection {
    /// `rule` is the ask rule of Claude Code's that matches the line, if any does.
    pub(super) fn inline_command(
        &mut self,
        question: AskId,
        mut used: ToolUse,
        rule: Option<String>,
        host: &mut dyn Host,
    ) {
        let id = used.id(question);
        match self.inline_commands.get_mut(&id) {
            Some(InlineCommand::Waiting(earlier)) => return *earlier = question,
            Some(InlineCommand::Answered(answer)) => {
                return self.output.push(Output::Hook(question, answer.to_string()));
            }
            None => self.inline_commands.insert(id.clone(), InlineCommand::Waiting(question)),
        };
        // A skill's line has the id of the call that loads the skill, and a suffix.
        let skill = self.proposed.iter().find(|it| id.0.starts_with(&format!("{}:", it.id)));
        used.cwd = skill.map(|skill| skill.call.cwd.clone());
        let call = self.translate(&used);
        let mut ruling = host.judge(&call);
        if let Some(rule) = rule.filter(|rule| rule != "*" && ruling.level < Level::AskFirst) {
            let why = format!("Claude Code's ask rule {rule} matches");
            ruling = host.judge_asked(&call, calls::ASK_RULE, &why);
        }
        // An ask of its own, which stays open when the plugin's question times out.
        let (ask, stage) = (host.new_ask(), Stage::ProposedWithoutDialog);
        self.asks.insert(ask, Ask::InlineCommand(id.clone()));
        let call = Call { ask, id, call, subagent: used.agent_id, ruling, stage };
        self.signals.push(Signal::Call(Box::new(call)));
    }

    pub(super) fn answer_inline_command(&mut self, id: CallId, response: &Response) {
        let answer = match response {
            Response::Abstain => json!({ "abstains": true }),
            Response::Allow => json!({ "decision": "allow" }),
            other => json!({ "decision": "deny", "reason": refusal(other) }),
        };
        let earlier = self.inline_commands.insert(id, InlineCommand::Answered(answer.clone()));
        if let Some(InlineCommand::Waiting(question)) = earlier {
            self.output.push(Output::Hook(question, answer.to_string()));
        }
    }

    /// Takes an assistant message, which may be the engine's own report that a line failed.
    pub(super) fn finish_inline_commands_at(&mut self, message: &Message) {
        self.finish_inline_commands(!message.texts().any(|text| is_failure(text)));
    }

    /// The engine does not report the end of such a line, but it is over once the turn goes on.
    pub(super) fn finish_inline_commands(&mut self, succeeded: bool) {
        let is_answered = |_: &_, line: &mut _| matches!(line, InlineCommand::Answered(_));
        for (call, line) in self.inline_commands.extract_if(is_answered) {
            let is_denied = matches!(line, InlineCommand::Answered(it) if it["decision"] == "deny");
            let outcome = if is_denied { CallOutcome::Refused } else { CallOutcome::of(succeeded) };
            self.signals.push(Signal::Finished { call, outcome });
        }
    }

    /// Sets the rule that brings every call of a headless engine to the keeper a second time, as it
    /// will run, and fails closed. It is not in `--settings`, since a rule there can't be lifted.
    pub(super) fn ask_about_every_call(&mut self, asks: bool) {
        if std::mem::replace(&mut self.stream.has_catch_all, asks) != asks {
            let settings = json!({ "permissions": { "ask": Vec::from_iter(asks.then_some("*")) } });
            let request = json!({ "subtype": "apply_flag_settings", "settings": settings });
            let message =
                json!({ "type": "control_request", "request_id": CATCH_ALL, "request": request });
            self.output.push(Output::Line(message.to_string()));
        }
    }

    /// Call it before the engine may go on with a prompt or a call. Where the plugin can only
    /// refuse, that rule would fail each inline line, so it is lifted until the next other call.
    pub(super) fn prepare_for_inline_commands(&mut self, may_have_some: bool) {
        self.ask_about_every_call(!(may_have_some && self.guard == Reach::Calls));
    }
}

fn is_failure(answer: &str) -> bool {
    FAILURES.iter().any(|words| text::clip(answer, 100).contains(words))
}

/// The failure of a prompt whose command never reached the model, going by the engine's answer.
pub(super) fn failure(prompt: &str, answer: Option<&str>) -> Option<Signal> {
    let answer = answer.filter(|answer| is_failure(answer))?;
    let command = prompt.split_whitespace().next()?;
    let cause = format!("{command} did not reach the agent: {}", text::gist(answer, 600));
    Some(Signal::Failed(Fault::Permanent, cause))
}
