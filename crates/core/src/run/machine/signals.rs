//! What the engine reports: its conversation, its turns and its words.

use std::time::Duration;

use super::tools::ENDED_BY_REQUEST;
use super::{AskId, Effect, Machine, Opening, Prompter, Response, Signal};
use crate::ids::ConversationId;
use crate::run::{Change, Ending, Event, Holder, Mode};
use crate::text;

/// The most of one utterance that the record keeps, in characters. The conversation has it whole.
const SAID_LIMIT: usize = 8_000;

/// A longer wait after the agent has stopped is worth a line in the log.
const NOTICEABLE: Duration = Duration::from_secs(10);

impl Machine {
    pub(super) fn signal(&mut self, signal: Signal) {
        self.clock.note_activity();
        let (live, steady) = (self.supervises(), self.is_steady());
        match signal {
            Signal::Gate(report) => self.gate_reported(report),
            Signal::Opened { ask, conversation, how } => self.opened(ask, conversation, how),
            Signal::Unresumable if self.engine.is_some() => self.replace_conversation(),
            Signal::Prompted { ask, by, text } => self.prompted(ask, by, &text),
            Signal::Command(text) => self.record_typed(&text, true),
            Signal::Read { through } => self.record(Event::MessagesDelivered { through }),
            Signal::Said(text) if live || self.run.holder() == Holder::Person => {
                self.record(Event::AgentSaid { text: text::clip(&text, SAID_LIMIT).into_owned() });
            }
            Signal::Used { tokens, cost_usd } if live => {
                self.clock.unrecorded.tokens += tokens;
                self.clock.unrecorded.cost_usd += cost_usd;
            }
            // An adopted conversation's total is not all the run's.
            Signal::Billed { total_usd } if live && self.run.spec.adopted.is_none() => {
                let unrecorded = &mut self.clock.unrecorded.cost_usd;
                *unrecorded = unrecorded.max(total_usd - self.run.conversation.cost_usd);
            }
            Signal::Call(call) => self.gate(*call),
            Signal::Finished { call, outcome } => self.finished(call, outcome),
            Signal::Tool { ask, tool } => self.tool(ask, tool),
            Signal::AskDropped(ask) => self.ask_dropped(ask),
            Signal::DialogsClosed => self.dialogs_closed(),
            Signal::Decided { call, by_inbox } => self.decided(&call, by_inbox),
            Signal::Working if steady => self.working(),
            Signal::Retrying(cause) => self.record(Event::EngineRetrying { cause }),
            Signal::Asking if steady => self.set_turn(Holder::Person),
            Signal::Idle { background_wait } if steady => self.went_idle(background_wait),
            Signal::Failed(fault, cause) if steady => self.engine_failed(fault, cause),
            Signal::Unresumable
            | Signal::Said(_)
            | Signal::Used { .. }
            | Signal::Billed { .. }
            | Signal::Working
            | Signal::Asking
            | Signal::Idle { .. }
            | Signal::Failed(..) => {}
        }
    }

    fn opened(&mut self, ask: AskId, conversation: ConversationId, how: Opening) {
        if self.run.conversation.id != Some(conversation) {
            self.record(Event::ConversationChanged { conversation });
        }
        let new = !self.run.conversation.is_briefed();
        let brief = match how {
            _ if self.supervises() && new => {
                self.record(Event::Briefed);
                true
            }
            Opening::Fresh | Opening::Compacted => true,
            // A person who clears their conversation wants it empty.
            Opening::Resumed | Opening::Cleared => false,
        };
        self.effect(if brief {
            Effect::Brief(ask)
        } else {
            Effect::Respond(ask, Response::Abstain)
        });
    }

    fn prompted(&mut self, ask: AskId, by: Prompter, prompt: &str) {
        if by == Prompter::Person {
            self.record_typed(prompt, false);
        }
        let steady = self.is_steady();
        let Some(engine) = self.engine.as_mut().filter(|_| steady) else {
            return self.respond(ask, Response::Abstain);
        };
        engine.typed_turn |= by == Prompter::Person;
        let (through, notes) = (engine.sent_through, std::mem::take(&mut engine.notes));
        match by {
            Prompter::Launch => self.record(Event::MessagesDelivered { through }),
            Prompter::Person => self.commit_edits(),
            Prompter::Engine => {}
        }
        self.working();
        self.respond(ask, if notes.is_empty() { Response::Abstain } else { Response::Text(notes) });
    }

    fn record_typed(&mut self, typed: &str, is_command: bool) {
        let text = text::clip(typed, SAID_LIMIT).into_owned();
        self.record(Event::PersonTyped { text, is_command });
    }

    pub(super) fn working(&mut self) {
        if let Some(engine) = &mut self.engine {
            (engine.completes_at, engine.is_idle, engine.is_snapshot_due) = (None, false, false);
        }
        self.set_turn(Holder::Agent);
    }

    fn went_idle(&mut self, background_wait: Duration) {
        let Some(engine) = &mut self.engine else { return };
        engine.typed_turn = false;
        match self.run.spec.mode {
            Mode::Headless if self.run.messages.pending.is_empty() => {
                let began = engine.completes_at.replace(self.clock.now + background_wait).is_none();
                if began && background_wait > NOTICEABLE {
                    self.record(Event::AwaitingBackground {
                        limit_ms: background_wait.as_millis() as u64,
                    });
                }
            }
            // A message is on its way in, and will wake it.
            Mode::Headless => {}
            Mode::Attended => {
                self.begin_persons_turn(!background_wait.is_zero());
                if self.run.status.closing {
                    self.request(Change::end(Ending::Completed, ENDED_BY_REQUEST));
                }
            }
        }
    }

    pub(super) fn set_turn(&mut self, turn: Holder) {
        if self.run.conversation.turn != turn {
            self.record(Event::TurnChanged { turn, files: None });
        }
    }
}
