//! The tools' inputs. Their doc comments are what the model reads outside a run.
//!
//! Unknown fields are refused: a misspelt one would otherwise be lost without a word.

use std::str::FromStr;

use baton_core::failure::Failure;
use rmcp::schemars::{self, JsonSchema};
use serde::Deserialize;

/// Both descriptions must state the takeover rule, and begin with this sentence.
macro_rules! takeover_rule {
    ($own:literal) => {
        concat!(
            "When the hook's or pack's opening names you, the server uses the agent it was started \
             with, and begin and end need no agent input. ",
            $own,
            " In an unattended takeover, another's open Session is ended as abandoned only when all \
             three hold: (a) its agent is not you: its name differs from yours, or it has none and \
             you have one; (b) it looks gone: its last write is more than 15 minutes old, or the \
             Session that dispatched it has ended, or the operator's prompt says the previous run is \
             gone; (c) it is not your own parent. When one does not hold, that Session stays open, \
             begin works as usual, and your first checkpoint has the open item 「another Session \
             (Session k) may still be working, not ended」."
        )
    };
}

const AGENT_NAME: &str = takeover_rule!(
    "Otherwise give your name here, one that no other agent has had; a subagent always gives its own, with agent_role sub_agent."
);
const ABANDONED: &str = takeover_rule!(
    "True ends the Session in `session` as abandoned, needs a reason, and records who did."
);

// A number, or the same as the Pack writes it, such as `r3` or `#3`.
#[derive(Deserialize, JsonSchema)]
#[serde(untagged, expecting = "a number or a string")]
#[schemars(inline)]
pub enum Label {
    Number(u32),
    Text(String),
}

pub fn parse<T: FromStr<Err = String>>(label: Label) -> Result<T, Failure> {
    let text = match label {
        Label::Number(number) => number.to_string(),
        Label::Text(text) => text,
    };
    text.parse().map_err(Failure::new)
}

pub fn parse_all<T: FromStr<Err = String>>(labels: Vec<Label>) -> Result<Vec<T>, Failure> {
    labels.into_iter().map(parse).collect()
}

#[derive(Deserialize, JsonSchema)]
pub struct Who {
    /// The Task's number, where it is not yours or the only open one.
    pub task: Option<u32>,
    /// For a subagent: the name that it began with.
    pub agent_name: Option<String>,
    /// For a subagent: its own Session's number or id.
    pub session: Option<Label>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Pack {
    /// The most characters; 8000 by default.
    pub budget: Option<usize>,
    /// Only the statements that hold all of these words.
    pub query: Option<String>,
    /// Only these statements, such as "3,5-7".
    pub claims: Option<Label>,
    #[serde(flatten)]
    pub who: Who,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Begin {
    /// The Task's number, where it is not the only open one.
    pub task: Option<u32>,
    /// Starts a Task with this title.
    pub new_task: Option<String>,
    /// What the new Task is to achieve, where its title does not say it all.
    pub goal: Option<String>,
    #[schemars(description = AGENT_NAME)]
    pub agent_name: Option<String>,
    /// orchestrator (the default), sub_agent or human.
    pub agent_role: Option<String>,
    /// The id of the Session that dispatched you.
    pub parent_session: Option<Label>,
    /// Applies the takeover rule and begins, in one step.
    #[serde(default)]
    pub takeover: bool,
    /// With takeover: the operator's prompt says that the previous run is gone.
    #[serde(default)]
    pub previous_run_gone: bool,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Checkpoint {
    /// What commands have shown.
    #[serde(default)]
    pub facts: Vec<Fact>,
    /// What is left to do or to find out.
    #[serde(default)]
    pub open: Vec<String>,
    /// What the next holder should do first. It replaces the last one.
    pub next: Option<String>,
    /// The numbers of statements that the new ones replace.
    #[serde(default)]
    pub supersedes: Vec<Label>,
    /// Statements that are wrong, and open items that are done.
    #[serde(default)]
    pub withdraw: Vec<Withdrawal>,
    /// The numbers of facts whose commands have passed again on the present content.
    #[serde(default)]
    pub reaffirm: Vec<Label>,
    /// Reaffirms every fact whose commands have passed again.
    #[serde(default)]
    pub reaffirm_all: bool,
    #[serde(flatten)]
    pub who: Who,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(inline)]
pub struct Fact {
    pub text: String,
    /// Labels that `memprove run` printed, such as "r3", or "last".
    pub evidence: Vec<Label>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(inline)]
pub struct Withdrawal {
    pub number: u32,
    pub reason: String,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Decide {
    /// What was decided.
    pub text: String,
    /// Why.
    pub rationale: Option<String>,
    /// The numbers of statements that it replaces.
    #[serde(default)]
    pub supersedes: Vec<Label>,
    #[serde(flatten)]
    pub who: Who,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct End {
    /// Why it ends.
    pub reason: Option<String>,
    /// The number or id of the Session to end; your own by default.
    pub session: Option<Label>,
    #[serde(default)]
    #[schemars(description = ABANDONED)]
    pub abandoned: bool,
    /// The Task's number, where it is not yours or the only open one.
    pub task: Option<u32>,
    /// Your name, where the opening gives none or you are a subagent.
    pub agent_name: Option<String>,
}
