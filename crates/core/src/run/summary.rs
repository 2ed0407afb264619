//! A run in brief: the row that lists it, and what `lk show --json` prints.

use std::path::PathBuf;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{
    Budget, CheckReport, Goal, Holder, Mode, Phase, ProofReport, PullRequestLink, QueuedFor, Run,
    SafeOutputKind, State, Usage, output,
};
use crate::evidence::mask_prose;
use crate::ids::{CommitId, ConversationId, EngineId, RunId, StreamId, TaskNumber};
use crate::launch::{FloorLevel, TerminalKind};
use crate::text;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Summary {
    pub id: RunId,
    pub name: String,
    /// The start of the prompt.
    pub title: String,
    pub state: State,
    pub reason: Option<String>,
    pub queued_for: Option<QueuedFor>,
    /// The run whose work it starts from.
    pub builds_on: Option<RunId>,
    /// When a parked run goes on.
    pub resume_at: Option<Timestamp>,
    pub mode: Mode,
    /// The engine that has the work, or had it last.
    #[serde(default)]
    pub engine: EngineId,
    /// The engine that takes over if that one is out.
    pub fallback: Option<EngineId>,
    /// `None` where the engine's own settings choose. So is `effort`.
    pub model: Option<String>,
    pub effort: Option<String>,
    pub workflow: Option<String>,
    pub check: Option<CheckReport>,
    /// Its `current` goes by the checkpoint commits, and knows nothing of uncommitted edits.
    pub proof: Option<ProofReport>,
    /// Whose turn it is, in a live run.
    pub turn: Option<Holder>,
    /// Whether `usage.active_ms` is growing.
    pub working: bool,
    /// The Task's number when the run last wrote to it. An import may have given it another.
    pub task: Option<TaskNumber>,
    /// The Task in whichever store. `None` in a listing that an older Baton wrote.
    pub task_id: Option<StreamId>,
    pub project: PathBuf,
    pub workdir: PathBuf,
    /// `None` in a plain folder, and until the run has started. So is `base`.
    pub branch: Option<String>,
    pub base: Option<CommitId>,
    pub conversation: Option<ConversationId>,
    pub pane: Option<String>,
    pub floor: Option<FloorLevel>,
    /// What the agent has given to `emit_output` since the last follow-up.
    pub deliverable: Option<String>,
    /// The JSON value that `deliverable` is the text of, or null.
    #[serde(default)]
    pub output: Value,
    /// The agent's last words since the last follow-up.
    pub last_message: Option<String>,
    /// The start of each piece of guidance that its agent has not read.
    #[serde(default)]
    pub unread_guidance: Vec<String>,
    /// The commit that brought its work into a branch, unless it has done more since.
    pub landed: Option<CommitId>,
    pub pull_request: Option<PullRequestLink>,
    /// Whether its pull request is followed, or is about to get its latest work.
    #[serde(default)]
    pub follows_pull_request: bool,
    /// The effects on its issue that the completed run still owes.
    #[serde(default)]
    pub due_safe_outputs: Vec<SafeOutputKind>,
    /// See [`Run::unshared`].
    pub unshared: Option<String>,
    pub usage: Usage,
    pub budget: Budget,
}

impl Summary {
    /// Reads `output` from `deliverable` again, as after that was masked.
    pub fn refresh_output(&mut self) {
        let Some(text) = &self.deliverable else { return };
        // An earlier release listed no output.
        let is_json = !self.output.is_string() && (!self.output.is_null() || text == "null");
        self.output = output::value(text, is_json);
    }

    /// See [`Run::needs_follower`].
    pub fn needs_follower(&self) -> bool {
        self.follows_pull_request
            || !self.due_safe_outputs.is_empty()
            || matches!(self.queued_for, Some(QueuedFor::Run(_)))
    }

    /// Whether it is to have a worktree, and has never started.
    pub fn lacks_worktree(&self) -> bool {
        self.branch.is_none() && self.workdir != self.project
    }

    /// The proof's level, such as `confirmed`, or why there is none. `None` for a run with no check.
    pub fn proof_in_brief(&self) -> Option<String> {
        let has_failed = self.check.as_ref()?.failure.is_some();
        Some(match &self.proof {
            Some(proof) if proof.current => proof.level.to_string(),
            _ if has_failed => "check failed".into(),
            Some(proof) => format!("{}, outdated", proof.level),
            None => "none".into(),
        })
    }

    /// Whether the run completed, and a later check has left its content without a proof.
    pub fn has_failed_since_completion(&self) -> bool {
        self.state == State::Completed
            && self.check.as_ref().is_some_and(|check| check.failure.is_some())
            && !self.proof.as_ref().is_some_and(|proof| proof.current)
    }
}

impl Run {
    pub fn summary(&self) -> Summary {
        let worktree = self.spec.worktree.as_ref().filter(|_| self.queued.is_none());
        let answer = &self.dialogue.latest;
        Summary {
            id: self.spec.id,
            name: self.spec.name.clone(),
            title: self.spec.title(),
            state: self.state(),
            reason: self.status.reason.clone(),
            queued_for: self.queued_for(),
            builds_on: self.spec.builds_on,
            resume_at: self.status.resume_at,
            mode: self.spec.mode,
            engine: self.engine,
            fallback: self.fallback(),
            model: self.model.model.clone(),
            effort: self.model.effort.clone(),
            workflow: self.spec.workflow.as_ref().map(|workflow| workflow.name.clone()),
            check: self.goal.as_ref().map(Goal::report),
            proof: self
                .goal
                .as_ref()
                .and_then(|goal| Some(goal.proof.as_ref()?.report(goal.proof_is_of_last_commit))),
            turn: (self.status.phase == Phase::Live).then_some(self.conversation.turn),
            working: self.is_working(),
            task: self.outbox.task,
            task_id: Some(self.spec.task),
            project: self.spec.project.root.clone(),
            workdir: self.spec.workdir.clone(),
            branch: worktree.map(|worktree| worktree.branch.clone()),
            base: worktree.and(self.work.base.clone()),
            conversation: self.conversation.id,
            pane: self.conversation.engine.as_ref().and_then(|engine| {
                match &engine.terminal_kind {
                    TerminalKind::Pane(pane) => Some(pane.id.clone()),
                    TerminalKind::Headless | TerminalKind::Here => None,
                }
            }),
            floor: self.conversation.floor,
            deliverable: answer.output.clone(),
            output: (answer.output.as_ref())
                .map_or(Value::Null, |text| output::value(text, answer.is_json)),
            last_message: answer.last_message.clone(),
            unread_guidance: (self.messages.unread_guidance())
                .map(|(_, message)| text::gist(&mask_prose(&message.text), 200))
                .collect(),
            landed: self.work.landed.clone(),
            pull_request: self.pull_request.link.clone(),
            follows_pull_request: self.pull_request.needs_follower(),
            due_safe_outputs: self.due_safe_outputs().collect(),
            unshared: self.unshared(),
            usage: self.usage,
            budget: self.budget,
        }
    }
}
