//! The tools that a run gives its agent.

use super::{AskId, Hold, Machine, Response};
use crate::run::wire::RunTool;
use crate::run::{Event, Item, Mode, OnAsk, Question, output};

pub(super) const ENDED_BY_REQUEST: &str = "the person asked the agent to end it";

/// The largest deliverable, in bytes.
const OUTPUT_LIMIT: usize = 256 << 10;
const TITLE_LIMIT: usize = 1 << 10;
/// The longest question with its options, or note, in bytes.
const MESSAGE_LIMIT: usize = 16 << 10;
/// How many open items one run may have before `notify_human` is refused.
const OPEN_ITEMS_LIMIT: usize = 50;

impl Machine {
    pub(super) fn tool(&mut self, ask: AskId, tool: RunTool) {
        if self.run.status.change.is_some() {
            return;
        }
        match self.use_tool(ask, tool) {
            Ok(Some(text)) => self.respond(ask, Response::Text(text.into())),
            Ok(None) => {}
            Err(refusal) => self.respond(ask, Response::Refuse(refusal)),
        }
    }

    /// `None` where the answer comes from the inbox.
    fn use_tool(&mut self, ask: AskId, tool: RunTool) -> Result<Option<&'static str>, String> {
        let id = self.run.spec.id;
        if !self.supervises() {
            return Err(format!("{id} is {}, so this tool does nothing now.", self.run.state()));
        }
        match tool {
            RunTool::EmitOutput { output, title } => {
                let (output, is_json) = output::text(output).ok_or_else(|| {
                    format!("The output nests over {} levels deep.", output::DEPTH_LIMIT)
                })?;
                check("output", &output, OUTPUT_LIMIT)?;
                let title = title.filter(|title| !title.trim().is_empty());
                title.iter().try_for_each(|title| check("title", title, TITLE_LIMIT))?;
                self.record(Event::OutputEmitted { output, is_json, title });
                Ok(Some("Recorded as the run's deliverable."))
            }
            RunTool::NotifyHuman { message } => {
                check("message", &message, MESSAGE_LIMIT)?;
                if self.run.inbox.items.len() >= OPEN_ITEMS_LIMIT {
                    return Err(format!("This run already has {OPEN_ITEMS_LIMIT} unread notes."));
                }
                self.note(message);
                Ok(Some("The note is in the person's inbox. No answer will come; go on."))
            }
            RunTool::AskHuman { .. } | RunTool::AskQuestions(_)
                if self.run.spec.on_ask == OnAsk::Deny =>
            {
                Err("This run was started to go on without the person. Decide for yourself, and \
                     say what you assumed."
                    .into())
            }
            RunTool::AskHuman { question, options } => {
                check("question", &(question.clone() + &options.concat()), MESSAGE_LIMIT)?;
                let item = Item::Question { text: question, options, questions: Vec::new() };
                self.hold(item, Hold { ask, dialog: false });
                Ok(None)
            }
            RunTool::AskQuestions(questions) => {
                let words: String = questions.iter().flat_map(Question::words).collect();
                check("question", &words, MESSAGE_LIMIT)?;
                self.hold(Item::asking(questions), Hold { ask, dialog: false });
                Ok(None)
            }
            RunTool::EndRun if self.run.spec.mode == Mode::Headless => {
                Err("end_run is for attended runs. This run is headless: it ends when you stop."
                    .into())
            }
            RunTool::EndRun if !self.engine.as_ref().is_some_and(|engine| engine.typed_turn) => {
                Err("end_run is only for when the person asks for it, and they typed nothing in \
                     this turn. Stop, and it is their turn."
                    .into())
            }
            RunTool::EndRun => {
                self.record(Event::Closing);
                Ok(Some("The run ends after your next message. Say your last words, and stop."))
            }
        }
    }
}

fn check(name: &str, text: &str, limit: usize) -> Result<(), String> {
    if text.trim().is_empty() {
        Err(format!("The {name} is empty."))
    } else if text.len() > limit {
        Err(format!("The {name} is over {} KiB. Put it in a file, and name that.", limit >> 10))
    } else {
        Ok(())
    }
}
