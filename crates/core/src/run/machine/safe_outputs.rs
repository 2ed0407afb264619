//! What becomes of a safe output once it has its ruling. The follower judges it, and makes it.

use super::Machine;
use crate::call::{Level, Ruling, ToolCall};
use crate::run::{Event, OnAsk, SafeOutput, SafeOutputKind, SafeOutputStage, SafeOutputs, State};

impl Machine {
    pub(super) fn safe_output_judged(
        &mut self,
        output: SafeOutput,
        call: ToolCall,
        ruling: Ruling,
    ) {
        let kind = output.kind();
        // The person may have stepped in since the follower read the run.
        let is_due = self.run.state() == State::Completed
            && self.run.safe_outputs.pending.get(&kind) == Some(&SafeOutputStage::Unjudged);
        if !is_due {
            return;
        }
        let why = ruling.because();
        self.record(Event::SafeOutputJudged { output, call: call.clone(), ruling: ruling.clone() });
        match ruling.level {
            Level::AutoApprove => {}
            Level::Notify => self.note(format!("This goes ahead at level notify{why}: {call}")),
            Level::AskFirst if self.run.spec.on_ask == OnAsk::Wait => {
                let item = self.approval(SafeOutputs::call_id(kind), call, ruling);
                self.record(Event::ItemOpened(item));
            }
            Level::AskFirst => self.refuse_safe_output(
                kind,
                format!(
                    "it needs your approval{why}, and the run was started to go on without you"
                ),
            ),
            Level::Deny => self.refuse_safe_output(kind, format!("policy denies it{why}")),
        }
    }

    fn refuse_safe_output(&mut self, kind: SafeOutputKind, why: String) {
        self.drop_safe_output(kind, why.clone());
        self.note(format!("The workflow's {kind} was not done: {why}."));
    }

    pub(super) fn drop_safe_output(&mut self, effect: SafeOutputKind, why: String) {
        self.record(Event::SafeOutputFinished { effect, skipped: Some(why) });
        if effect == SafeOutputKind::CreatePullRequest {
            self.record(Event::PullRequestUnfollowed);
        }
    }
}
