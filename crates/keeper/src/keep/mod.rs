//! The keeper: one loop over one enum of arrivals, around the run's state machine.
//!
//! The machine decides. This module only brings it its inputs, makes its events durable, and then
//! carries out its effects.

mod announce;
mod arrivals;
mod asks;
mod carry_out;
mod check;
mod chore;
mod clerk;
mod clients;
mod effects;
mod engines;
mod furnish;
mod inherited;
mod journal;
mod opening;
mod pipes;
mod settle;
mod site;
mod status;

use std::collections::VecDeque;
use std::sync::mpsc::{Receiver, RecvTimeoutError};
use std::time::{Duration, Instant};

use baton_core::failure::Failure;
use baton_core::run::Event;
use baton_core::run::machine::{Input, Machine, Now, Response, Step};

use self::arrivals::{Arrival, Post};
pub use self::opening::keep;

/// How often the files of an engine in a terminal are read while it works.
const POLL: Duration = Duration::from_millis(200);

struct Keeper {
    machine: Machine,
    /// The zero of the machine's clock.
    began: Instant,
    journal: journal::Journal,
    site: site::Site,
    post: Post,
    /// Inputs that effects and arrivals have led to, in order.
    inputs: VecDeque<Input>,
    clients: clients::Clients,
    asks: asks::Asks,
    engines: engines::Engines,
    carried: carry_out::Carried,
    chore: Option<chore::Chore>,
    clerk: clerk::Clerk,
}

impl Keeper {
    /// An error ends the keeper, which ends a headless engine: nothing happens without its record.
    fn run(
        mut self,
        mut early: VecDeque<Arrival>,
        arrivals: &Receiver<Arrival>,
    ) -> Result<(), Failure> {
        loop {
            self.work_off()?;
            self.clerk.look_out(self.machine.run(), &self.site, &self.post);
            // Without the server's address the debts are left to a keeper that has it.
            let settled = || {
                self.machine.run().outbox.entries.is_empty() || self.site.shared_store().is_err()
            };
            let finished = (self.machine.is_done() && settled()) || self.journal.is_blank();
            if finished && early.is_empty() && self.clients.is_empty() && self.engines.is_empty() {
                return Ok(());
            }
            let arrival = match early.pop_front() {
                Some(arrival) => Ok(arrival),
                None => arrivals.recv_timeout(self.patience()),
            };
            match arrival {
                Ok(arrival) => self.receive(arrival),
                Err(RecvTimeoutError::Timeout) => {
                    self.with_dialogue(|dialogue, _| dialogue.poll());
                    self.inputs.push_back(Input::Tick);
                }
                Err(RecvTimeoutError::Disconnected) => return Ok(()),
            }
        }
    }

    fn patience(&self) -> Duration {
        let timer = self.machine.deadline().map(|at| at.saturating_sub(self.began.elapsed()));
        let poll = self.engines.wants_poll().then_some(POLL);
        timer
            .into_iter()
            .chain(poll)
            .chain(self.clerk.patience(self.machine.run()))
            .min()
            .unwrap_or(Duration::MAX)
    }

    fn receive(&mut self, arrival: Arrival) {
        match arrival {
            Arrival::Connected(client, stream) => self.clients.welcome(client, stream),
            Arrival::Ordered(client, request) => self.ordered(client, *request),
            Arrival::Disconnected(client) => {
                self.clients.remove(client);
                self.inputs.push_back(Input::ClientLeft(client));
            }
            Arrival::Asked(ask, request, stream) => self.asked(ask, request, stream),
            Arrival::HungUp(ask) => self.hung_up(ask),
            Arrival::Launcher(link, news) => self.launcher_news(link, news),
            Arrival::Line(line) => {
                self.with_dialogue(|dialogue, host| dialogue.read_line(&line, host))
            }
            Arrival::Drained { complaint } => self.drained(complaint),
            Arrival::Input(input) => {
                if let Input::CarriedOut { ask, .. } = *input {
                    self.carried.finish(ask);
                    self.site.accept_changes();
                }
                self.inputs.push_back(*input);
            }
            Arrival::Flushed(result) => self.inputs.push_back(self.clerk.paid(result)),
            Arrival::Briefing(ask, text) => self.respond(ask, Response::Text(text)),
        }
    }

    /// Makes the events durable, then starts on what they owe the Task.
    fn commit(&mut self, events: &[Event]) -> Result<Option<Input>, Failure> {
        let run = self.machine.run();
        self.journal.commit(events, run)?;
        announce::new_items(events, run, &self.journal, &self.site);
        let exists = !self.journal.is_blank();
        Ok(exists
            .then(|| self.clerk.pay(run, &self.site, &mut self.journal.ledger, &self.post))
            .flatten())
    }

    /// Feeds the machine until nothing is left for it. Record, then act.
    fn work_off(&mut self) -> Result<(), Failure> {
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
            while let Some(paid) = self.commit(&events)? {
                let step = self.machine.step(now(self.began), paid);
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

fn now(began: Instant) -> Now {
    Now { steady: began.elapsed(), wall: jiff::Timestamp::now() }
}

/// Standard error is the run's `keeper.log`.
fn log(message: impl std::fmt::Display) {
    use std::io::Write;
    let _ = writeln!(std::io::stderr(), "{} {message}", jiff::Timestamp::now());
}
