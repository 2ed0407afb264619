//! What a run puts before the person, and how they answer.

use std::fmt;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::Question;
use crate::call::{CallId, Ruling, Timeout, ToolCall};
use crate::evidence::{mask, mask_prose};
use crate::text;

crate::id! {
    /// The position of the event that opened the item. The inbox's `seq` is an alias for it.
    #[derive(Copy)]
    ItemId(u64)
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum Item {
    Approval {
        call: CallId,
        held: ToolCall,
        ruling: Ruling,
        /// When the ruling's timeout settles it.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        expires: Option<Timestamp>,
    },
    /// The run does not start unless the person approves. `text` says why, and what fired it.
    Start { text: String },
    Question {
        text: String,
        options: Vec<String>,
        /// The whole of what `text` and `options` sum up, where an engine's own tool asked it.
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        questions: Vec<Question>,
    },
    /// The run's check does not settle whether the work is done.
    #[serde(rename = "doubt")]
    CheckQuestion {
        text: String,
        /// The check did not fail, so the person may accept its result.
        passed: bool,
    },
    Note {
        text: String,
        /// `None` for a note that stays until it is cleared, or its run has landed.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        cause: Option<NoteCause>,
    },
    /// The one note that gathers the calls at level `notify`, and keeps the latest of them.
    Notified { count: usize, latest: Vec<String> },
}

/// A state of things that a note is about. The note closes when that is over.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum NoteCause {
    /// The run has stopped short of completing.
    Stopped,
    /// A checkpoint commit failed, or lacks something.
    Unsaved,
    /// A checkpoint commit is not on the team's remote.
    Unpushed,
    TaskUnreachable,
    CheckCannotStart,
    /// The engine has to start again.
    GateFailed,
    /// The pull request can't be brought up to date.
    PullRequest,
    /// A comment or a label can't be added.
    SafeOutput,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ItemKind {
    Approval,
    Question,
    Note,
}

impl ItemKind {
    /// `answers` is how many the item takes.
    pub fn how_to_answer(self, seq: u32, answers: usize) -> String {
        match self {
            Self::Question if answers > 1 => {
                let each: Vec<_> = (1..=answers).map(|number| format!("ANSWER{number}")).collect();
                format!("`lk answer {seq} {}`: one for each question, in order", each.join(" "))
            }
            Self::Approval => {
                format!("`lk approve {seq}`, `lk deny {seq}` or `lk approve {seq} --steer TEXT`")
            }
            Self::Question => format!("`lk answer {seq} TEXT`"),
            Self::Note => format!("`lk approve {seq} --ack` clears it"),
        }
    }
}

impl fmt::Display for ItemKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Approval => "approval",
            Self::Question => "question",
            Self::Note => "note",
        })
    }
}

impl Item {
    pub fn note(text: String, cause: Option<NoteCause>) -> Self {
        Self::Note { text, cause }
    }

    pub fn note_cause(&self) -> Option<NoteCause> {
        if let Self::Note { cause, .. } = self { *cause } else { None }
    }

    pub fn asking(questions: Vec<Question>) -> Self {
        let line = |asked: &Question| format!("{} ({})", asked.text, asked.labels().join(" / "));
        let (text, options) = match questions.as_slice() {
            [only] => (only.text.clone(), only.labels()),
            several => (several.iter().map(line).collect::<Vec<_>>().join("\n"), Vec::new()),
        };
        Self::Question { text, options, questions }
    }

    /// How many answers it takes at once.
    pub fn answer_count(&self) -> usize {
        match self {
            Self::Question { questions, .. } => questions.len().max(1),
            _ => 1,
        }
    }

    pub fn kind(&self) -> ItemKind {
        match self {
            Self::Approval { .. } | Self::Start { .. } => ItemKind::Approval,
            Self::Question { .. } | Self::CheckQuestion { .. } => ItemKind::Question,
            Self::Note { .. } | Self::Notified { .. } => ItemKind::Note,
        }
    }

    /// The answers that stand for `approve` and `deny`. Any other is guidance.
    pub fn check_answers(passed: bool) -> [&'static str; 2] {
        [if passed { "complete" } else { "continue" }, "stop"]
    }

    /// Whether the agent can't go on until it is answered.
    pub fn blocks(&self) -> bool {
        self.kind() != ItemKind::Note
    }

    /// When and how it is settled if nobody answers.
    pub fn expiry(&self) -> Option<(Timestamp, Timeout)> {
        let Self::Approval { ruling, expires, .. } = self else { return None };
        expires.zip(ruling.timeout)
    }

    /// One line, safe to print, with the known shapes of secrets masked.
    pub fn subject(&self) -> String {
        self.line(300)
    }

    /// Its [subject](Self::subject), and its deadline if it has one.
    pub fn summary(&self) -> String {
        let Some((at, timeout)) = self.expiry() else { return self.subject() };
        format!("{} ({} at {at:.0} unless answered)", self.subject(), timeout.then)
    }

    /// Its masked text on one line of at most `limit` characters.
    pub fn line(&self, limit: usize) -> String {
        let whole = match self {
            Self::Approval { held, .. } => mask(&held.to_string()),
            Self::Start { text }
            | Self::Question { text, .. }
            | Self::CheckQuestion { text, .. }
            | Self::Note { text, .. } => {
                text::gist(&mask_prose(&text::clip(text.trim(), 4_000)), 4_000)
            }
            Self::Notified { count, latest } => {
                let last = latest.last().map_or("", String::as_str);
                format!("{} ran at level notify, last {last}", text::count(*count, "call"))
            }
        };
        text::clip(&text::one_line(&text::clip(whole.trim(), limit)), limit).into_owned()
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(tag = "answer", rename_all = "snake_case")]
pub enum Answer {
    Approve {
        for_run: bool,
    },
    Deny {
        reason: Option<String>,
    },
    Steer {
        text: String,
    },
    Reply {
        text: String,
    },
    /// One for each of several questions, in their order.
    Replies {
        texts: Vec<String>,
    },
    Ack,
}

impl Answer {
    pub fn replying(texts: Vec<String>) -> Self {
        match <[String; 1]>::try_from(texts) {
            Ok([text]) => Self::Reply { text },
            Err(texts) => Self::Replies { texts },
        }
    }

    pub fn fits(&self, item: &Item) -> bool {
        let kind = item.kind();
        match self {
            Self::Replies { texts } => texts.len() > 1 && texts.len() == item.answer_count(),
            _ if matches!(item, Item::CheckQuestion { .. }) => *self != Self::Ack,
            Self::Approve { .. } | Self::Steer { .. } => kind == ItemKind::Approval,
            Self::Deny { .. } => kind != ItemKind::Note,
            Self::Reply { .. } => kind == ItemKind::Question && item.answer_count() == 1,
            Self::Ack => kind == ItemKind::Note,
        }
    }
}

/// How an item left the inbox.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(tag = "how", rename_all = "snake_case")]
pub enum Closing {
    /// This answer from the inbox is the one that counted.
    Answered(Answer),
    /// The person used the engine's own dialog. The call's result shows which way they went.
    InPane,
    /// The engine stopped asking before any answer was seen to count.
    Withdrawn,
}
