//! The person's orders, and what each sets in motion.

use super::{ClientId, Effect, Errand, Machine, Terminal};
use crate::failure::Failure;
use crate::run::wire::{Order, Reply};
use crate::run::{
    Budget, BudgetKey, Change, Ending, Event, Holder, Message, MessageKind, Mode, Phase, notes,
};

impl Machine {
    pub(super) fn begin_errand(&mut self, client: ClientId, order: Order) {
        let failure = self.run.permits(&order).err();
        let preparing = failure.is_none().then_some(order);
        self.step.effects.extend(preparing.clone().map(|order| Effect::Prepare(client, order)));
        self.errand = Some(Errand { client: Some(client), preparing, opens: false, failure });
    }

    pub(super) fn prepared(&mut self, result: Result<(), Failure>) {
        let Some(order) = self.errand.as_mut().and_then(|errand| errand.preparing.take()) else {
            return;
        };
        // Time has passed since the order was permitted, and the run may have ended by the clock.
        if let Some(client) = self.client()
            && self.run.status.change.is_some()
        {
            self.errand = None;
            return self.queue.push_front((client, order));
        }
        if let Err(failure) = result.and_then(|()| self.obey(order)) {
            self.fail_errand(failure);
        }
    }

    pub(super) fn finish_errand(&mut self) {
        let Some(errand) = &mut self.errand else { return };
        let reply = match errand.failure.take() {
            Some(failure) => {
                if self.engine.is_none() {
                    self.offer(&failure.to_string());
                }
                Reply::Refused(failure)
            }
            None => Reply::Done,
        };
        self.reply(reply);
        self.errand = None;
    }

    pub(super) fn client_left(&mut self, client: ClientId) {
        self.queue.retain(|(waiting, _)| *waiting != client);
        if let Some(errand) = self.errand.as_mut().filter(|errand| errand.client == Some(client)) {
            errand.client = None;
            if self.awaits_terminal() {
                self.terminal = Terminal::None;
            }
        }
    }

    fn obey(&mut self, order: Order) -> Result<(), Failure> {
        match order {
            Order::Start(_) => {
                self.record(Event::Started);
                self.reply(Reply::Created);
                if let Some(adopted) = &self.run.spec.adopted {
                    self.post(MessageKind::Note, notes::adopted(&self.run, adopted));
                }
            }
            Order::Resume { prompt, budget } => self.resume(prompt, budget)?,
            Order::Pause => self.request(Change::pause("the person paused it")),
            Order::Finish => self.release("the person finished it", self.by_deliverable()),
            Order::Abort => self.request(Change::end(Ending::Aborted, "the person aborted it")),
            Order::Replace => self
                .request(Change::end(Ending::Aborted, "a newer run of its workflow replaced it")),
            Order::Steer { text } => self.post(MessageKind::Guidance, text),
            Order::Answer { item, answer } => self.answer(item, answer)?,
            Order::TakeOver { here } => self.take_over(here),
            Order::HandBack { summary } => self.request(Change::HandBack { summary }),
            Order::Update(update) => self.request(Change::Update(update)),
            Order::Recover => {}
        }
        Ok(())
    }

    fn resume(&mut self, prompt: Option<String>, budget: Budget) -> Result<(), Failure> {
        if let Some(key) = budget.spent(&BudgetKey::ALL, &self.usage()) {
            let spent = format!("{} has used up its {key} budget", self.run.spec.id);
            return Err(Failure::new(spent).hint(self.how_to_raise(key)));
        }
        // In a pane the conversation simply opens again, unless the agent was cut off at work.
        let cut_off = self.engine.is_none()
            && self.run.status.phase != Phase::Ended(Ending::Completed)
            && self.run.conversation.turn == Holder::Agent;
        let silent = prompt.is_none() && self.run.spec.mode == Mode::Headless;
        if (cut_off || silent) && self.run.has_begun() {
            self.post(MessageKind::Note, notes::resumed(&self.run));
        }
        self.withdraw_budget_notes();
        self.record(Event::Resumed { budget });
        if let Some(prompt) = prompt {
            self.post(MessageKind::FollowUp, prompt);
        }
        self.clock.stir();
        Ok(())
    }

    fn take_over(&mut self, here: bool) {
        if let Some(errand) = &mut self.errand {
            errand.opens = true;
        }
        if self.run.status.phase != Phase::TakenOver {
            self.request(Change::TakeOver);
        }
        // A terminal that only shows an old offer is not where the person is now.
        let elsewhere = here || self.engine.is_none();
        if elsewhere && matches!(self.terminal, Terminal::Open(_)) {
            self.terminal = Terminal::None;
            self.effect(Effect::CloseTerminal(Some("The run was taken over elsewhere.".into())));
        }
    }

    pub(super) fn post(&mut self, kind: MessageKind, text: String) {
        self.record(Event::MessageQueued(Message { kind, text }));
    }
}
