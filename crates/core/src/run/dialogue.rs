//! What the person and the agents have said in a run, as far as the next engine needs it.

use std::collections::VecDeque;

use serde_json::Value;

use super::{Answer, Closing, Event, Inbox, Merged, Message, MessageKind, Messages, Update};
use crate::forge::PullRequestState;
use crate::ids::EngineId;

/// How many of the agents' messages are kept.
const SAID_KEPT: usize = 3;

#[derive(Clone, Debug, Default)]
pub struct Dialogue {
    /// The person's follow-ups, guidance, summaries and answers that an agent has had, oldest first.
    pub guidance: Vec<String>,
    /// The agents' latest messages, oldest first.
    pub said: VecDeque<(EngineId, String)>,
    /// What the agent has given back since the last follow-up.
    pub latest: AgentAnswer,
    /// What it gave back before that, oldest first.
    pub earlier: Vec<AgentAnswer>,
}

/// What an agent gives back for one prompt or follow-up.
#[derive(Clone, Debug, Default)]
pub struct AgentAnswer {
    pub title: Option<String>,
    pub output: Option<String>,
    /// `output` is the text of a JSON value that is no string.
    pub is_json: bool,
    pub last_message: Option<String>,
    /// It answers a pull request's feedback.
    pub is_for_round: bool,
    pub stage: AnswerStage,
}

/// How far the work that an answer is about has come on the way through a pull request.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum AnswerStage {
    #[default]
    New,
    Pushed,
    Merged,
}

impl AgentAnswer {
    pub fn text(&self) -> Option<&str> {
        self.output.as_deref().or(self.last_message.as_deref())
    }

    /// As [`Self::text`], for people to read: of a JSON object with a `comment`, only that.
    pub fn prose(&self) -> Option<String> {
        let output = self.output.as_deref().and_then(|it| serde_json::from_str::<Value>(it).ok());
        output.as_ref().and_then(|it| it["comment"].as_str()).or(self.text()).map(str::to_owned)
    }
}

impl Dialogue {
    /// `messages` and `inbox` are as they were before the event.
    pub(super) fn apply(
        &mut self,
        event: &Event,
        engine: EngineId,
        messages: &Messages,
        inbox: &Inbox,
    ) {
        match event {
            Event::MessagesDelivered { through } => {
                let read = messages.pending.range(..=*through).map(|(_, message)| message);
                let persons = read.filter(|it| it.kind.is_guidance());
                self.guidance.extend(persons.map(|message| message.text.clone()));
            }
            Event::PersonTyped { text, is_command: false } => self.guidance.push(text.clone()),
            Event::TakeoverEnded { summary: Some(summary), .. } => {
                self.guidance.push(format!("After working here themselves: {summary}"));
            }
            Event::ItemClosed { item, closing: Closing::Answered(answer) } => {
                let words = match answer {
                    Answer::Steer { text } | Answer::Reply { text } => text.clone(),
                    Answer::Replies { texts } => texts.join("; "),
                    Answer::Deny { reason: Some(reason) } => format!("No: {reason}"),
                    Answer::Deny { reason: None } => "No.".into(),
                    Answer::Approve { .. } | Answer::Ack => return,
                };
                let asked = inbox.items.get(item).map(|item| item.subject()).unwrap_or_default();
                self.guidance.push(format!("Asked about `{asked}`: {words}"));
            }
            Event::MessageQueued(Message { kind: MessageKind::FollowUp, .. }) => {
                self.expect_answer(false)
            }
            Event::RoundStarted(_)
            | Event::Updated(Merged { update: Update { round: Some(_), .. }, .. }) => {
                self.expect_answer(true)
            }
            Event::PullRequestPushed(_) => self.advance(AnswerStage::New, AnswerStage::Pushed),
            Event::PullRequestSeen(link) if link.state == PullRequestState::Merged => {
                self.advance(AnswerStage::Pushed, AnswerStage::Merged);
            }
            Event::OutputEmitted { output, is_json, title } => {
                (self.latest.output, self.latest.is_json) = (Some(output.clone()), *is_json);
                self.latest.title = title.clone().or(self.latest.title.take());
            }
            Event::AgentSaid { text } => {
                self.latest.last_message = Some(text.clone());
                self.said.push_back((engine, text.clone()));
                self.said.drain(..self.said.len().saturating_sub(SAID_KEPT));
            }
            _ => {}
        }
    }

    fn advance(&mut self, from: AnswerStage, to: AnswerStage) {
        let all = self.earlier.iter_mut().chain([&mut self.latest]);
        all.filter(|answer| answer.stage == from).for_each(|answer| answer.stage = to);
    }

    fn expect_answer(&mut self, is_for_round: bool) {
        let last = std::mem::replace(
            &mut self.latest,
            AgentAnswer { is_for_round, ..AgentAnswer::default() },
        );
        self.earlier.extend(last.text().is_some().then_some(last));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn people_read_only_the_comment_of_a_json_output() {
        let prose = |output: &str| {
            AgentAnswer { output: Some(output.into()), ..AgentAnswer::default() }.prose().unwrap()
        };
        assert_eq!(prose(r#"{"comment": "Fixed.", "labels": ["bug"]}"#), "Fixed.");
        assert_eq!(prose(r#"{"risk": 3}"#), r#"{"risk": 3}"#);
    }
}
