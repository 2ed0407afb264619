//! The loop: take an event, step the machine, record, then act.

use std::collections::VecDeque;
use std::sync::mpsc::{Receiver, RecvTimeoutError};
use std::time::Duration;

use baton_core::failure::Failure;
use baton_core::run::Event;
use baton_core::run::machine::{Input, Response, Step};

use super::announce;
use super::events::LoopEvent;
use super::log::log;
use super::state::{Keeper, now};
use crate::follower::Reservation;

/// How often the files of an engine in a terminal are read while it works.
const POLL: Duration = Duration::from_millis(200);

impl Keeper {
    /// An error ends the keeper, which ends a headless engine: nothing happens without its record.
    pub fn run(
        mut self,
        mut early: VecDeque<LoopEvent>,
        events: Receiver<LoopEvent>,
    ) -> Result<(), Failure> {
        loop {
            self.process_inputs()?;
            self.ref_guard.follow(&self.machine, false);
            self.sleep_inhibitor.set(self.machine.is_at_work(), &self.settings);
            self.outbox.poll_session(self.machine.run(), &self.settings, &mut self.jobs);
            if early.is_empty() && self.is_finished() {
                let _ = self.ref_guard.close().map_err(log);
                return Ok(());
            }
            match early.pop_front().map_or_else(|| events.recv_timeout(self.timeout()), Ok) {
                Ok(event) => self.receive(event),
                Err(RecvTimeoutError::Timeout) => {
                    self.with_connection(|connection, _| connection.poll());
                    self.inputs.push_back(Input::Tick);
                }
                Err(RecvTimeoutError::Disconnected) => return Ok(()),
            }
        }
    }

    fn is_finished(&self) -> bool {
        // Without the server's address the outbox is left to a keeper that has it.
        let is_flushed = self.machine.run().outbox.entries.is_empty()
            || self.journal.is_blank()
            || self.settings.shared_store().is_err();
        self.machine.is_done() && is_flushed && self.clients.is_empty() && self.launchers.is_idle()
    }

    fn timeout(&self) -> Duration {
        let timer = self.machine.deadline().map(|at| at.saturating_sub(self.began.elapsed()));
        let poll = self.launchers.wants_poll().then_some(POLL);
        let outbox = self.outbox.timeout(self.machine.run());
        [timer, poll, outbox].into_iter().flatten().min().unwrap_or(Duration::MAX)
    }

    fn receive(&mut self, event: LoopEvent) {
        match event {
            LoopEvent::Connected(client, stream) => self.clients.greet(client, stream),
            LoopEvent::Ordered(client, request) => {
                self.clients.set_env(client, request.env);
                // The person may have answered in the pane since it was last looked at.
                self.with_connection(|connection, _| connection.poll());
                self.inputs.push_back(Input::Order(client, request.order));
            }
            LoopEvent::Disconnected(client) => {
                self.clients.remove(client);
                self.inputs.push_back(Input::ClientLeft(client));
            }
            LoopEvent::Asked(ask, request, stream) => self.asked(ask, request, stream),
            LoopEvent::HungUp(ask) => self.hung_up(ask),
            LoopEvent::Launcher(link, event) => self.launcher_event(link, event),
            LoopEvent::Line(line) => {
                self.with_connection(|connection, host| connection.read_line(&line, host));
            }
            LoopEvent::Drained { stderr } => self.drained(stderr),
            LoopEvent::LeftoversKilled { closed, stderr } => self.exited(None, closed, stderr),
            LoopEvent::Prepared(result) => self.prepared(result),
            LoopEvent::LaunchPlanned(plan) => self.launch_planned(plan),
            LoopEvent::Flushed(result) => self.inputs.push_back(self.outbox.flushed(result)),
            LoopEvent::Briefing(ask, text) => self.respond(ask, Response::Text(text)),
            LoopEvent::RefsSeen(ask) => self.respond(ask, Response::Allow),
            LoopEvent::Input(input) => {
                match *input {
                    Input::CarriedOut { ask, .. } => {
                        self.carrying_out.remove(&ask);
                        self.fingerprint = self.settings.gate.fingerprint();
                    }
                    Input::Saved(_) => self.report_protected_changes(),
                    _ => {}
                }
                self.inputs.push_back(*input);
            }
        }
    }

    /// Makes the events durable, then starts flushing the outbox. A local Task is done at once.
    fn commit(&mut self, events: &[Event]) -> Result<Option<Input>, Failure> {
        let run = self.machine.run();
        let is_due = run.pull_request.is_due || run.due_safe_outputs().next().is_some();
        let follower = (is_due && events.iter().any(|event| matches!(event, Event::Ended(_))))
            .then(|| Reservation::new(run.spec.id, &self.settings.context.files));
        self.journal.commit(events, run, &self.settings.env)?;
        announce::new_items(events, run, &self.journal, &self.settings);
        if let Some(follower) = follower {
            // After a failure, the next command or the daemon starts one.
            let _ = follower.and_then(|it| it.start_if_none(&self.settings.env)).map_err(log);
        }
        if self.journal.is_blank() {
            return Ok(None);
        }
        Ok(self.outbox.flush(run, &self.settings, &mut self.journal.ledger, &mut self.jobs))
    }

    /// Feeds the machine until nothing is left for it. Record, then act.
    fn process_inputs(&mut self) -> Result<(), Failure> {
        while !self.inputs.is_empty() {
            // Inputs that lead to no effect share the commit of the next one that does.
            let Step { mut events, mut effects } = Step::default();
            while effects.is_empty()
                && let Some(input) = self.inputs.pop_front()
            {
                let step = self.machine.step(now(self.began), input);
                events.extend(step.events);
                effects = step.effects;
            }
            // A local Task is up to date before any order is acknowledged.
            while let Some(flushed) = self.commit(&events)? {
                let step = self.machine.step(now(self.began), flushed);
                events = step.events;
                effects.extend(step.effects);
            }
            // The answer to an effect comes before whatever else is waiting.
            let waiting = std::mem::take(&mut self.inputs);
            effects.into_iter().for_each(|effect| self.perform(effect));
            self.inputs.extend(waiting);
        }
        Ok(())
    }
}
