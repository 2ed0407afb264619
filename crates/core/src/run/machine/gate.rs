//! What becomes of a tool call once it has its ruling, and of the person's answer to it.

use super::{AskId, Call, Effect, EngineState, Hold, JobId, Machine, Response, Stage};
use crate::call::{Level, Ruling};
use crate::failure::Failure;
use crate::run::wire::Reply;
use crate::run::{
    Answer, BudgetKey, CallId, CallOutcome, Closing, Event, Holder, Item, ItemId, Mode, OnAsk,
};
use crate::text;

/// The most of a command or path that the record of a call keeps, in characters.
/// A held call is kept whole.
const SUBJECT_LIMIT: usize = 4_000;

const NO_WORKAROUND: &str = "Do not work around this; report it if it blocks you.";

impl Machine {
    pub(super) fn gate(&mut self, call: Call) {
        // Left unanswered, the call is blocked until the engine is gone.
        if self.run.status.change.is_some() {
            return;
        }
        if !self.supervises() {
            return self.enforce_floor_only(&call);
        }
        let Some(engine) = &self.engine else {
            return self.respond(call.ask, Response::Refuse("This run has no agent now.".into()));
        };
        let first = !engine.calls.contains_key(&call.id);
        if first {
            if let Some(key) = self.run.budget.spent(&[BudgetKey::Steps], &self.usage()) {
                return self.out_of_budget(key);
            }
            self.clock.unrecorded.steps += 1;
        }
        self.working();
        self.commit_edits();
        let dialog = call.stage == Stage::Final { dialog: true };
        // A dialog that the gate asked for is the call that it has just recorded.
        if first || !dialog || call.ruling.level != Level::AskFirst {
            self.record_call(&call);
        }
        let why = call.ruling.because();
        let response = match call.ruling.level {
            Level::AutoApprove | Level::Notify => Response::Allow,
            Level::Deny => {
                Response::Refuse(format!("Baton refused this call{why}. {NO_WORKAROUND}"))
            }
            Level::AskFirst if self.run.spec.on_ask == OnAsk::Deny => Response::Refuse(format!(
                "This call needs the person's approval{why}, and this run was started to go on \
                 without them, so it did not run. {NO_WORKAROUND}"
            )),
            // The pane's dialog would run it inside the sandbox, and the inbox alone opens the floor.
            Level::AskFirst if call.ruling.floor && dialog => Response::Refuse(format!(
                "A hook rewrote this call so that it touches Baton's own files. {NO_WORKAROUND}"
            )),
            Level::AskFirst
                if self.run.spec.mode == Mode::Attended
                    && !dialog
                    && !call.ruling.floor
                    && call.stage != Stage::ProposedWithoutDialog =>
            {
                Response::Prompt(format!("Baton holds this call{why}"))
            }
            Level::AskFirst => {
                let item = self.approval(call.id, call.call, call.ruling);
                return self.hold(item, Hold { ask: call.ask, dialog });
            }
        };
        self.respond_to_call(&call.id, call.ask, response);
    }

    /// The conversation is the person's, or belongs to a run that has lost its keeper.
    fn enforce_floor_only(&mut self, call: &Call) {
        let id = self.run.spec.id;
        let response = if self.run.holder() == Holder::Agent {
            Response::Refuse(format!(
                "{id} is {}, so no tool call can run. The person can continue it with `lk resume {id}`.",
                self.run.state()
            ))
        } else if call.ruling.floor {
            let ruling = Ruling { level: Level::Deny, ..call.ruling.clone() };
            self.record_call(&Call { ruling, ..call.clone() });
            Response::Refuse(format!(
                "Baton's floor refuses this call, whoever drives{}. The person can do it from a \
                 terminal of their own.",
                call.ruling.because()
            ))
        } else {
            if self.engine.as_ref().is_some_and(|engine| !engine.calls.contains_key(&call.id)) {
                let ruling = Ruling::new(Level::AutoApprove, None, None);
                self.record_call(&Call { ruling, ..call.clone() });
            }
            Response::Abstain
        };
        self.respond_to_call(&call.id, call.ask, response);
    }

    fn respond_to_call(&mut self, call: &CallId, ask: AskId, response: Response) {
        if matches!(response, Response::Refuse(_)) {
            self.decide_outcome(call, CallOutcome::Refused);
        }
        self.respond(ask, response);
    }

    /// An engine reports as failed whatever the keeper has not let it run.
    fn decide_outcome(&mut self, call: &CallId, outcome: CallOutcome) {
        if let Some(decided) = self.engine.as_mut().and_then(|engine| engine.calls.get_mut(call)) {
            *decided = Some(outcome);
        }
    }

    fn record_call(&mut self, call: &Call) {
        if let Some(engine) = &mut self.engine {
            engine.calls.entry(call.id.clone()).or_default();
        }
        let gathering =
            self.run.inbox.items.values().any(|item| matches!(item, Item::Notified { .. }));
        if call.ruling.level == Level::Notify && !gathering {
            self.record(Event::ItemOpened(Item::Notified { count: 0, latest: Vec::new() }));
        }
        self.record(Event::ToolCalled {
            call: call.id.clone(),
            tool: call.call.tool.clone(),
            subject: text::clip(&call.call.action.subject(), SUBJECT_LIMIT).into_owned(),
            subagent: call.subagent.clone(),
            ruling: call.ruling.clone(),
        });
    }

    pub(super) fn hold(&mut self, item: Item, hold: Hold) {
        self.record(Event::ItemOpened(item));
        self.holds.insert(ItemId(self.run.position), hold);
    }

    pub(super) fn answer(&mut self, id: ItemId, answer: Answer) -> Result<(), Failure> {
        let item =
            self.run.inbox.answerable().find(|(open, _)| *open == id).map(|(_, item)| item.clone());
        let Some(item) = item.filter(|item| answer.fits(item)) else {
            let failure = Failure::new("that item is no longer open: it was answered or withdrawn");
            return Err(failure.hint("`lk inbox` lists the open ones"));
        };
        self.clock.note_activity();
        if matches!(item, Item::CheckQuestion { .. }) {
            self.answer_check_question(id, &item, answer);
            return Ok(());
        }
        if matches!(item, Item::Start { .. }) {
            self.answer_start(id, answer);
            return Ok(());
        }
        if matches!(answer, Answer::Steer { .. }) && self.run.safe_outputs.held_as(id).is_some() {
            let run = self.run.spec.id;
            return Err(Failure::new(format!(
                "{run} has completed, so no agent waits for guidance"
            ))
            .hint(format!("`lk resume {run} -p TEXT` has it revise its result, and asks again")));
        }
        let Some(ask) = self.record_answer(id, &answer, "the person denied it") else {
            return Ok(());
        };
        let response = match (answer, item) {
            (Answer::Approve { for_run }, Item::Approval { call, held, ruling, .. })
                if ruling.floor =>
            {
                if for_run {
                    self.reply(Reply::Warned(
                        "The floor asks every time; this approves one call.".into(),
                    ));
                }
                self.start_job(
                    JobId::CarryOut(ask),
                    Effect::CarryOut { ask, id: call, call: held },
                );
                return Ok(());
            }
            (Answer::Approve { .. } | Answer::Ack, _) => Response::Allow,
            (Answer::Reply { text }, _) => Response::Text(text),
            (Answer::Replies { texts }, _) => Response::Answers(texts),
            (Answer::Steer { text }, _) => Response::Refuse(format!(
                "This call did not run. The person gives you this guidance instead:\n{text}"
            )),
            (Answer::Deny { reason }, item) => {
                let what = match item {
                    Item::Question { .. } => "declined to answer",
                    _ => "denied this call, so it did not run",
                };
                let reason = reason.map(|reason| format!(" Their reason: {reason}"));
                Response::Refuse(format!(
                    "The person {what}. {NO_WORKAROUND}{}",
                    reason.unwrap_or_default()
                ))
            }
        };
        self.respond(ask, response);
        Ok(())
    }

    /// Returns the engine's request that waits for the answer, if there is one. `why_refused` goes
    /// on record for a safe output.
    fn record_answer(&mut self, id: ItemId, answer: &Answer, why_refused: &str) -> Option<AskId> {
        let (hold, output) = (self.holds.remove(&id), self.run.safe_outputs.held_as(id));
        let refused = match (answer, self.run.inbox.items.get(&id)) {
            (Answer::Steer { .. } | Answer::Deny { .. }, Some(Item::Approval { call, .. })) => {
                Some(call.clone())
            }
            _ => None,
        };
        self.record(match hold {
            Some(Hold { dialog: true, .. }) => {
                Event::AnswerOffered { item: id, offer: answer.clone() }
            }
            _ => Event::ItemClosed { item: id, closing: Closing::Answered(answer.clone()) },
        });
        if let Some(call) = refused {
            self.decide_outcome(&call, CallOutcome::Refused);
            output.into_iter().for_each(|kind| self.drop_safe_output(kind, why_refused.into()));
        }
        hold.map(|hold| hold.ask)
    }

    pub(super) fn deny_unanswered(&mut self, id: ItemId, denial: Answer, reason: &str) {
        if let Some(ask) = self.record_answer(id, &denial, reason) {
            let text = format!("This call did not run, since {reason}. {NO_WORKAROUND}");
            self.respond(ask, Response::Refuse(text));
        }
    }

    /// The engine's own attempt is refused, since the call must run once.
    pub(super) fn carried_out(&mut self, ask: AskId, call: CallId, ok: bool, output: &str) {
        self.finish_job(JobId::CarryOut(ask));
        self.decide_outcome(&call, CallOutcome::of(ok));
        self.record(Event::CarriedOut { call, ok });
        let result = if ok { "It succeeded" } else { "It failed" };
        let text = format!(
            "The person approved this call, and Baton has carried it out for you, because it touches \
             Baton's own files. Do not repeat it. {result}.\n{output}"
        );
        self.respond(ask, Response::Refuse(text));
    }

    pub(super) fn finished(&mut self, call: CallId, reported: CallOutcome) {
        if let Some(item) = self.item_of(&call).filter(|item| self.holds.contains_key(item)) {
            self.close_held(item);
        }
        let Some(engine) = &mut self.engine else { return };
        let Some(decided) = engine.calls.remove(&call) else { return };
        let outcome = match (reported, decided) {
            (CallOutcome::Succeeded, _) => reported,
            (_, Some(decided)) => decided,
            _ if engine.state == EngineState::Stopping => CallOutcome::Stopped,
            _ => reported,
        };
        self.record_outcome(call, outcome);
    }

    pub(super) fn record_outcome(&mut self, call: CallId, outcome: CallOutcome) {
        let ok = outcome == CallOutcome::Succeeded;
        self.record(Event::ToolFinished { call, ok, outcome: Some(outcome) });
    }

    pub(super) fn ask_dropped(&mut self, ask: AskId) {
        if let Some((&item, _)) = self.holds.iter().find(|(_, hold)| hold.ask == ask) {
            self.close_held(item);
        }
    }

    pub(super) fn dialogs_closed(&mut self) {
        while let Some((&item, _)) = self.holds.iter().find(|(_, hold)| hold.dialog) {
            self.close_held(item);
        }
    }

    /// Closes an item that the engine no longer waits on.
    fn close_held(&mut self, item: ItemId) {
        let Some(hold) = self.holds.remove(&item) else { return };
        let (closing, response) = if hold.dialog {
            (Closing::InPane, Response::Abstain)
        } else {
            (Closing::Withdrawn, Response::Refuse("Nobody approved this call.".into()))
        };
        self.record(Event::ItemClosed { item, closing });
        self.respond(hold.ask, response);
    }

    pub(super) fn decided(&mut self, call: &CallId, by_inbox: bool) {
        let Some(item) = self.item_of(call) else { return };
        let Some(offer) = self.run.inbox.offers.get(&item).cloned() else { return };
        if by_inbox {
            return self.record(Event::ItemClosed { item, closing: Closing::Answered(offer) });
        }
        let summary = self.run.inbox.items.get(&item).map(Item::summary).unwrap_or_default();
        self.record(Event::ItemClosed { item, closing: Closing::InPane });
        self.note(format!(
            "The pane was answered before the inbox, so its answer counted: {summary}"
        ));
    }

    fn item_of(&self, wanted: &CallId) -> Option<ItemId> {
        let holds = |item: &Item| matches!(item, Item::Approval { call, .. } if call == wanted);
        self.run.inbox.items.iter().find(|(_, item)| holds(item)).map(|(id, _)| *id)
    }
}
