//! Carrying out what the machine asks for.

use baton_core::failure::Failure;
use baton_core::run::Holder;
use baton_core::run::machine::{AskId, ClientId, Effect, Input};
use baton_core::run::wire::{Order, Reply};
use baton_process::Limit;
use baton_tasks::run_bridge;

use super::arrivals::Arrival;
use super::check::Check;
use super::chore::Chore;
use super::clerk::Errand;
use super::furnish::{self, Furnishing};
use super::{Keeper, settle};
use crate::launcher;

/// The engine takes 10,000 UTF-16 units from one hook.
const BRIEFING_LIMIT: usize = 9_800;

impl Keeper {
    pub(super) fn perform(&mut self, effect: Effect) {
        match effect {
            Effect::Reply(client, reply) => self.clients.tell(client, &reply),
            Effect::Prepare(client, order) => {
                let prepared = self.prepare(client, &order);
                self.inputs.push_back(Input::Prepared(prepared));
            }
            Effect::Respond(ask, response) => self.respond(ask, response),
            Effect::Brief(ask) => self.brief(ask),
            Effect::Launch(start) => self.launch(&start),
            Effect::Deliver(batch) => self.with_dialogue(|dialogue, _| dialogue.deliver(batch)),
            Effect::Stop => {
                self.carried.cancel();
                self.stop_engine();
            }
            Effect::Offer(notice) => self.engines.offer(notice),
            Effect::CloseTerminal(farewell) => {
                self.engines.close_terminal(self.clients.take_words(farewell));
            }
            Effect::Settle(change) => {
                self.carried.cancel();
                self.chore = None;
                let settled = settle::settle(self.machine.run(), &change, &self.site);
                self.notice_changes();
                self.inputs.push_front(Input::Settled(settled));
            }
            Effect::Check { id } => self.check(id),
            Effect::Furnish { id } => {
                let furnishing = Furnishing::prepare(&self.site);
                self.begin_chore(move |cancel| Input::Furnished {
                    id,
                    result: furnishing.and_then(|it| it.run(cancel)),
                });
            }
            Effect::CarryOut { ask, id, call } => {
                self.carried.begin(ask, id, call, &self.site, &self.post);
            }
        }
    }

    fn prepare(&mut self, client: ClientId, order: &Order) -> Result<(), Failure> {
        let (driver, is_new_start) = match order {
            Order::Start(_) | Order::Resume { .. } => (Holder::Agent, true),
            Order::HandBack { .. } | Order::Update(_) => (Holder::Agent, false),
            Order::TakeOver { .. } => (Holder::Person, false),
            _ => return Ok(()),
        };
        let root = &self.site.spec.project.root;
        if !root.exists() {
            return Err(Failure::new(format!(
                "the run's project is no longer at {}",
                root.display()
            ))
            .hint(
                "move it back; if it has moved for good, the run's work is on its branch there",
            ));
        }
        // A run has the environment of whoever started or resumed it, for as long as a keeper has
        // it: it is never written down.
        let callers =
            self.clients.take_env(client).filter(|_| is_new_start || !self.site.env_is_given);
        // A take-over that is then refused must leave a live run its policy.
        if callers.is_some() || driver == Holder::Agent {
            self.site.reload(callers);
            self.inputs.push_back(Input::Configured(self.site.engine_settings()));
        }
        self.site.admits(driver)?;
        if !matches!(order, Order::Start(_)) {
            self.site.claude()?;
        }
        if matches!(order, Order::HandBack { .. }) {
            settle::check_finished(&self.site)?;
        }
        if driver == Holder::Agent && furnish::is_needed(&self.site, self.machine.run())? {
            self.inputs.push_back(Input::Bare);
        }
        if is_new_start {
            self.site
                .warnings()
                .into_iter()
                .for_each(|w| self.clients.tell(client, &Reply::Warned(w)));
        }
        Ok(())
    }

    fn check(&mut self, id: u64) {
        let Some(goal) = &self.machine.run().goal else { return };
        let check = Check::prepare(&self.site, self.machine.run(), goal);
        self.begin_chore(move |cancel| Input::Checked {
            id,
            result: check.and_then(|it| it.run(cancel)),
        });
    }

    fn begin_chore(&mut self, work: impl FnOnce(&Limit) -> Input + Send + 'static) {
        let files = self.site.files.clone();
        self.chore = Some(Chore::begin(&self.post, move |cancel| {
            let report = work(cancel);
            launcher::kill_leftovers(&files);
            report
        }));
    }

    fn brief(&mut self, ask: AskId) {
        let (supervised, post) = (self.supervised(), self.post.clone());
        let errand = Errand::new(self.machine.run(), &self.site);
        std::thread::spawn(move || {
            let briefing = errand.and_then(|errand| {
                errand.with_store(|store, workspace| {
                    run_bridge::briefing(store, workspace, &supervised, BRIEFING_LIMIT)
                })
            });
            let text = briefing
                .unwrap_or_else(|failure| format!("The Task's Pack could not be read: {failure}"));
            post.send(Arrival::Briefing(ask, text));
        });
    }
}
