//! Noticing that an engine has its gate, has less of it, or has lost it.

use baton_core::failure::Failure;
use baton_core::run::CallId;
use baton_core::run::machine::{GateReport, Signal};
use baton_core::text;

use super::guard::Reach;
use super::managed;
use super::message::Message;
use super::state::ClaudeConnection;
use crate::traits::HOOK_VERB;

/// How the refusals of Baton's hook and plugin begin when they got no ruling.
const NO_RULING: [&str; 2] = ["Baton blocked this call:", "Baton could not read this call"];

impl ClaudeConnection {
    /// Tells the machine, unless it has been told the same.
    pub(super) fn report(&mut self, report: GateReport) {
        if !self.reported.contains(&report) {
            self.reported.push(report.clone());
            self.signals.push(Signal::Gate(report));
        }
    }

    pub(super) fn report_missing(&mut self, cause: &str) {
        self.report(GateReport::Missing(Failure::new(cause).hint(managed::WAY_OUT)));
    }

    /// Says what other hooks could do here. Only right once the guard has had its turn to report.
    pub(super) fn report_weaknesses(&mut self) {
        let why = match self.guard {
            Reach::CallsAndDialogs => return,
            Reach::Calls => {
                "Claude Code hides other hooks' answers from Baton, as it does on Team and \
                 Enterprise logins and under managed settings"
            }
            Reach::NotLoaded => "Claude Code did not load Baton's plugin",
        };
        if let Some(hook) = self.unguarded_dialog_hook() {
            self.report(GateReport::Weaker(format!(
                "{why}. So {hook} could change a call that the gate has allowed, or answer one of \
                 Claude Code's own prompts. Calls that policy holds wait in the inbox only."
            )));
        }
        let sees_final_calls = self.guard > Reach::NotLoaded || self.stream.asks_about_every_call;
        if !sees_final_calls && let Some(hook) = self.other_hooks.on_calls() {
            self.report(GateReport::Weaker(format!(
                "{why}. So {hook} could change a call that the gate has allowed."
            )));
        }
    }

    /// Looks at the results of calls that `is_new` says were made under this keeper.
    pub(super) fn check_results(&mut self, message: &Message, is_new: impl Fn(&CallId) -> bool) {
        for (call, error) in message.errors().filter(|(call, _)| is_new(call)) {
            let is_unjudged = self.gate_missed(call);
            // A command's own output starts with its exit code, and may quote anything.
            let is_ours = !error.starts_with("Exit code")
                && (NO_RULING.iter().any(|words| text::clip(error, 300).contains(words))
                    || is_unjudged && error.contains(HOOK_VERB));
            if is_ours {
                let cause = format!("Baton's gate gave no ruling: {}", text::gist(error, 200));
                self.signals.push(Signal::Gate(GateReport::Unanswered(cause)));
            }
        }
        let ran = |(call, ok): &(CallId, bool)| *ok && is_new(call) && self.gate_missed(call);
        if message.results().any(|result| ran(&result)) {
            self.report_missing(
                "Claude Code has dropped Baton's hooks, and ran a call that the gate never saw",
            );
        }
    }

    /// A headless engine's gate is part of its stream, which no setting takes away.
    fn gate_missed(&self, call: &CallId) -> bool {
        !self.is_headless && !self.judged.contains(call)
    }
}
