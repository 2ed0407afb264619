//! What a workflow's `safe-outputs` ask for, and what a run's events say of each.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::call::{Action, ToolCall, ToolName};
use crate::text;

/// An effect on a forge, in the order in which they happen.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum SafeOutputKind {
    CreatePullRequest,
    AddComment,
    AddLabels,
}

impl SafeOutputKind {
    /// Each one's name in a workflow, which is also its tool's name in policy.
    pub const NAMES: [&str; 3] = ["create-pull-request", "add-comment", "add-labels"];

    pub const fn name(self) -> &'static str {
        Self::NAMES[self as usize]
    }
}

impl fmt::Display for SafeOutputKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct SafeOutputOptions {
    /// The run's pull request is the workflow's wish, and not the person's own order.
    pub pull_request: bool,
    pub comment: bool,
    pub labels: Option<LabelOptions>,
    /// The forge's host when the run started. No token goes to another.
    pub host: Option<String>,
}

impl SafeOutputOptions {
    pub fn is_empty(&self) -> bool {
        *self == Self::default()
    }

    /// The effects that need an issue or a pull request to act on.
    pub fn on_issue(&self) -> impl Iterator<Item = SafeOutputKind> + use<> {
        let comment = self.comment.then_some(SafeOutputKind::AddComment);
        comment.into_iter().chain(self.labels.is_some().then_some(SafeOutputKind::AddLabels))
    }

    /// What the agent has to know of them, as sentences that each start with a space.
    pub(super) fn instructions(&self) -> String {
        let mut words = String::new();
        if self.comment {
            words += " When the run completes, Baton posts your final result as a comment on the \
                      issue or pull request, so write it for its readers and post none yourself.";
        }
        if let Some(LabelOptions::Chosen { allowed, max }) = &self.labels {
            let choice = allowed.as_ref().map(|names| format!(" out of {names:?}"));
            words += &format!(
                " To have Baton label it, give emit_output a JSON object whose `labels` lists up \
                 to {}{}.",
                text::count(*max, "label"),
                choice.unwrap_or_default()
            );
            words.extend(self.comment.then_some(" The comment's text then goes in `comment`."));
        }
        words
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum LabelOptions {
    Fixed(Vec<String>),
    /// The agent chooses, out of any labels where `allowed` is `None`.
    Chosen {
        allowed: Option<Vec<String>>,
        max: usize,
    },
}

/// One effect exactly as policy judges it, and as the person approves it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(tag = "effect", rename_all = "kebab-case")]
pub enum SafeOutput {
    CreatePullRequest { title: String, branch: String, base: String },
    AddComment { body: String },
    AddLabels { labels: Vec<String> },
}

impl SafeOutput {
    pub fn kind(&self) -> SafeOutputKind {
        match self {
            Self::CreatePullRequest { .. } => SafeOutputKind::CreatePullRequest,
            Self::AddComment { .. } => SafeOutputKind::AddComment,
            Self::AddLabels { .. } => SafeOutputKind::AddLabels,
        }
    }

    /// The effect as a tool call. `place` is the repository or the issue that it acts on.
    pub fn as_call(&self, place: &str, cwd: &std::path::Path) -> ToolCall {
        let (subject, input) = match self {
            Self::CreatePullRequest { title, branch, base } => (
                format!("{place}: {title}"),
                format!("Push {branch}, and open a pull request for {base} of {place}: {title}"),
            ),
            Self::AddComment { body } => (place.to_owned(), body.clone()),
            Self::AddLabels { labels } => {
                (format!("{place}: {}", labels.join(", ")), labels.join("\n"))
            }
        };
        let (tool, action) =
            (ToolName(self.kind().name().into()), Action::Other { subject, input });
        ToolCall { tool, cwd: cwd.to_owned(), action }
    }
}
