//! The person's orders, and what each sets in motion.

use super::{ActiveOrder, ClientId, CommitCheckStage, Effect, JobId, Machine, Prepared, Terminal};
use crate::failure::Failure;
use crate::ids::EngineId;
use crate::run::wire::{Order, Reply};
use crate::run::{
    Budget, BudgetKey, Change, Ending, Event, Holder, Message, MessageKind, Mode, ModelOptions,
    NoteCause, OthersWork, Phase, Round, notes,
};

impl Machine {
    pub(super) fn begin_order(&mut self, client: ClientId, order: Order) {
        let failure = self.run.permits(&order).err();
        let pending = failure.is_none().then_some(order);
        if let Some(order) = pending.clone().filter(|order| order.driver().is_some()) {
            self.start_job(JobId::Prepare, Effect::Prepare(client, order));
        }
        self.active_order = Some(ActiveOrder {
            client: Some(client),
            pending,
            opens_conversation: false,
            commit_check: None,
            failure,
        });
    }

    pub(super) fn prepared(&mut self, result: Result<Prepared, Failure>) {
        self.finish_job(JobId::Prepare);
        match result {
            Ok(Prepared { engine_settings, needs_setup, warnings, others_work }) => {
                self.engine_settings = engine_settings;
                self.needs_setup |= needs_setup;
                self.others_work = *others_work;
                warnings.into_iter().for_each(|warning| self.reply(Reply::Warned(warning)));
            }
            Err(failure) => self.fail_order(failure),
        }
    }

    /// Returns false if there is none.
    pub(super) fn execute_pending_order(&mut self) -> bool {
        let Some(order) = self.active_order.as_mut().and_then(|active| active.pending.take())
        else {
            return false;
        };
        // The run may have moved while the order was being prepared.
        if let Err(failure) = self.run.permits(&order).and_then(|()| self.execute(order)) {
            self.fail_order(failure);
        }
        true
    }

    pub(super) fn finish_order(&mut self) {
        let Some(active_order) = &mut self.active_order else { return };
        let reply = match active_order.failure.take() {
            Some(failure) => {
                if self.engine.is_none() {
                    self.offer(&failure.to_string());
                }
                Reply::Refused(failure)
            }
            None => Reply::Done,
        };
        self.reply(reply);
        self.active_order = None;
    }

    pub(super) fn client_left(&mut self, client: ClientId) {
        self.queue.retain(|(waiting, _)| *waiting != client);
        if let Some(active_order) =
            self.active_order.as_mut().filter(|active_order| active_order.client == Some(client))
        {
            active_order.client = None;
            if self.awaits_terminal() {
                self.terminal = Terminal::None;
            }
        }
    }

    fn execute(&mut self, order: Order) -> Result<(), Failure> {
        match order {
            Order::Queue { queued, hold, .. } => self.enqueue(queued, hold),
            Order::GiveUp { reason, next } => self.give_up(reason, &next),
            Order::Requeue => self.requeue(),
            Order::Start(_) | Order::Launch => {
                if self.run.engine != EngineId::default() {
                    self.record(Event::EngineChosen { engine: self.run.engine });
                }
                if self.run.spec.has_workflow_limits() {
                    self.record(Event::Limited);
                }
                self.record(Event::Started);
                if order != Order::Launch {
                    self.reply(Reply::Created);
                }
                if let Some(adopted) = &self.run.spec.adopted {
                    self.queue_message(MessageKind::Note, notes::adopted(&self.run, adopted));
                }
            }
            Order::Resume { prompt, budget, until, model } => {
                self.resume(prompt, budget, until)?;
                self.change_model(model);
            }
            Order::Check => self.check_now(),
            Order::CheckCommit(commit) => {
                if let Some(active_order) = &mut self.active_order {
                    active_order.commit_check = Some(CommitCheckStage::Waiting(commit));
                }
            }
            Order::Pause => self.request(Change::pause("the person paused it")),
            Order::Finish => self.release("the person finished it", self.by_deliverable()),
            Order::Abort => self.abort("the person aborted it"),
            Order::Replace => self.abort("a newer run of its workflow replaced it"),
            Order::Steer { text } => self.queue_message(MessageKind::Guidance, text),
            Order::Withdraw { message } => self.withdraw_guidance(message),
            Order::Answer { item, answer } => self.answer(item, answer)?,
            Order::TakeOver { here } => self.take_over(here),
            Order::HandBack { summary } => self.request(Change::HandBack { summary }),
            Order::Update(update) => self.request(Change::Update(update)),
            Order::Switch(switch) => self.order_switch(switch)?,
            Order::Record(events) => events.into_iter().for_each(|it| self.record_external(it)),
            Order::Wake { round, feedback } => self.begin_round(round, feedback)?,
            Order::Recover => {}
        }
        Ok(())
    }

    fn begin_round(&mut self, round: Round, feedback: String) -> Result<(), Failure> {
        self.check_budget(self.run.budget)?;
        self.record(Event::RoundStarted(round));
        self.record(Event::Resumed { budget: self.run.budget });
        self.tell_of_others_work();
        self.queue_message(MessageKind::Feedback, feedback);
        self.clock.note_activity();
        Ok(())
    }

    /// A pull request's problem has a note for as long as it lasts.
    fn record_external(&mut self, event: Event) {
        if let Event::SafeOutputJudged { output, call, ruling } = event {
            return self.safe_output_judged(output, call, ruling);
        }
        let cause =
            if let Event::PullRequestProblem { cause, .. } = &event { cause.clone() } else { None };
        self.record(event);
        cause.into_iter().for_each(|text| self.note_about(NoteCause::PullRequest, text));
    }

    fn resume(
        &mut self,
        prompt: Option<String>,
        budget: Budget,
        until: Option<String>,
    ) -> Result<(), Failure> {
        self.check_budget(budget)?;
        // In a pane the conversation simply opens again, unless the agent was cut off at work.
        let cut_off = self.engine.is_none()
            && self.run.status.phase != Phase::Ended(Ending::Completed)
            && self.run.conversation.turn == Holder::Agent;
        let was_completed = self.run.status.phase == Phase::Ended(Ending::Completed);
        let silent = prompt.is_none() && self.run.spec.mode == Mode::Headless;
        // The agent had stopped by itself, so it is woken only if the check fails.
        let check_was_cut_off =
            self.run.recovery.lost_keeper && self.run.goal.as_ref().is_some_and(|goal| goal.due);
        if (cut_off || silent) && self.run.has_begun() && until.is_none() && !check_was_cut_off {
            self.queue_wake_up(notes::resumed(&self.run));
        }
        if self.run.status.phase != Phase::Live {
            self.record(Event::Resumed { budget });
        }
        // An agent whose check comes first is not woken for this, but told if it is woken.
        let check_comes_first = check_was_cut_off || (was_completed && until.is_some());
        // Nor does a mere "read the files again" take the turn from the person in a pane.
        if !self.others_work.is_known() && self.run.spec.mode == Mode::Attended && !cut_off {
            self.others_work = OthersWork::default();
        }
        if !check_comes_first || prompt.is_some() {
            self.tell_of_others_work();
        }
        if let Some(command) = until {
            self.change_check(command, !(was_completed || check_was_cut_off) || prompt.is_some());
        }
        if let Some(prompt) = prompt {
            self.queue_message(MessageKind::FollowUp, prompt);
        }
        self.clock.note_activity();
        Ok(())
    }

    /// Whether the run can go on with this budget.
    pub(super) fn check_budget(&self, budget: Budget) -> Result<(), Failure> {
        let id = self.run.spec.id;
        if let Some(key) = budget.spent(&BudgetKey::ALL, &self.usage()) {
            let spent = format!("{id} has used up its {key} budget");
            return Err(Failure::new(spent).hint(self.how_to_raise(key)));
        }
        if self.run.status.phase == Phase::Live && budget != self.run.budget {
            let failure = Failure::new("a live run's budget can't be changed");
            return Err(failure.hint(format!("`lk pause {id}` first")));
        }
        Ok(())
    }

    pub(super) fn tell_of_others_work(&mut self) {
        let work = std::mem::take(&mut self.others_work);
        if work.is_known() {
            self.reply(Reply::Said("The agent is told what others changed meanwhile.".into()));
        }
        work.note().into_iter().for_each(|note| self.queue_message(MessageKind::Note, note));
    }

    fn change_model(&mut self, changes: ModelOptions) {
        let model = changes.or(&self.run.model);
        if model != self.run.model {
            self.record(Event::ModelChanged(model));
            // An engine that an ended run left in its pane has to start again to take them.
            self.stop();
        }
    }

    fn take_over(&mut self, here: bool) {
        if let Some(active_order) = &mut self.active_order {
            active_order.opens_conversation = true;
        }
        // The pane only waits, until the engine has ended and its work is saved.
        if !here && self.engine.is_some() && self.supervises() && self.terminal == Terminal::None {
            self.ask_for_terminal();
        }
        if self.run.status.phase != Phase::TakenOver {
            self.effect(Effect::TryEngine);
            self.request(Change::TakeOver);
        }
        // A terminal that only shows an old offer is not where the person is now.
        let elsewhere = here || self.engine.is_none();
        if elsewhere && matches!(self.terminal, Terminal::Open(_)) {
            self.terminal = Terminal::None;
            self.effect(Effect::CloseTerminal(Some("The run was taken over elsewhere.".into())));
        }
    }

    pub(super) fn queue_message(&mut self, kind: MessageKind, text: String) {
        self.record(Event::MessageQueued(Message { kind, text }));
    }
}
