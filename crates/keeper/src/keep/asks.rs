//! Requests on the agent socket, and the gate's view of the engine's calls.

use std::collections::BTreeMap;
use std::os::unix::net::UnixStream;

use baton_core::call::{Level, RuleId, Ruling, ToolCall};
use baton_core::failure::Failure;
use baton_core::run::machine::{AskId, Input, Machine, Response, Signal};
use baton_tasks::Supervised;

use super::arrivals::Post;
use super::clerk::Errand;
use super::site::Site;
use super::{Keeper, status};
use crate::engine::{Dialogue, Host, Output};
use crate::{agent, channel};

/// The rule under which a call waits when it is the engine's own settings that ask.
const ENGINE_RULE: &str = "claude-code-asks";

/// The connections that wait for an answer.
#[derive(Default)]
pub struct Asks(BTreeMap<AskId, UnixStream>);

impl Asks {
    fn answer(&mut self, ask: AskId, answer: Result<String, Failure>) {
        if let Some(stream) = self.0.remove(&ask) {
            let _ = channel::send(stream, &answer);
        }
    }
}

pub(super) struct Judge<'a> {
    machine: &'a Machine,
    site: &'a Site,
    post: &'a Post,
}

impl Host for Judge<'_> {
    fn new_ask(&mut self) -> AskId {
        AskId(self.post.new_id())
    }

    fn judge(&self, call: &ToolCall) -> Ruling {
        if self.machine.supervises() {
            return self.site.gate.judge(call, &self.machine.run().inbox.granted);
        }
        let aside = Ruling { level: Level::AutoApprove, rule: None, reason: None, floor: false };
        self.site.gate.floor(call).unwrap_or(aside)
    }

    fn judge_asked(&self, call: &ToolCall, reason: &str) -> Ruling {
        let (ruling, rule) = (self.judge(call), RuleId(ENGINE_RULE.into()));
        if ruling.level >= Level::AskFirst || self.machine.run().inbox.granted.contains(&rule) {
            return ruling;
        }
        Ruling {
            level: Level::AskFirst,
            rule: Some(rule),
            reason: Some(reason.into()),
            floor: false,
        }
    }
}

impl Keeper {
    /// Lets the engine's adapter act, then passes on what it has to say and to write.
    pub(super) fn with_dialogue<T>(
        &mut self,
        act: impl FnOnce(&mut Dialogue, &mut dyn Host) -> T,
    ) -> T
    where
        T: Default,
    {
        let Some(dialogue) = self.engines.dialogue() else { return T::default() };
        let result = act(
            dialogue,
            &mut Judge { machine: &self.machine, site: &self.site, post: &self.post },
        );
        let (signals, output) = (dialogue.take_signals(), dialogue.take_output());
        for signal in signals {
            if matches!(signal, Signal::Finished { .. }) {
                self.notice_changes();
            }
            self.inputs.push_back(Input::Engine(signal));
        }
        for output in output {
            match output {
                Output::Line(line) => self.engines.write(line),
                Output::Hook(ask, printed) => self.asks.answer(ask, Ok(printed)),
            }
        }
        result
    }

    /// Where the gate alone holds the floor, this is how a change that got past it comes to light.
    pub(super) fn notice_changes(&mut self) {
        if self.machine.supervises() && !self.carried.is_busy() {
            self.inputs.extend(self.site.unapproved_changes().map(Input::Noticed));
        }
    }

    pub(super) fn asked(&mut self, ask: AskId, request: agent::Request, stream: UnixStream) {
        match request {
            agent::Request::Tasks(request) => return self.serve_tasks(*request, stream),
            _ => self.asks.0.insert(ask, stream),
        };
        match request {
            agent::Request::Hook(input) if self.engines.dialogue().is_some() => {
                self.with_dialogue(|dialogue, host| dialogue.read_hook(ask, &input, host));
            }
            agent::Request::Status(input) => {
                self.with_dialogue(|dialogue, _| dialogue.read_status_line(&input));
                let now = self.began.elapsed();
                self.asks.answer(ask, Ok(status::line(&self.machine, now, &self.journal)));
            }
            agent::Request::Tool(tool) => {
                self.inputs.push_back(Input::Engine(Signal::Tool { ask, tool }))
            }
            agent::Request::Hook(_) | agent::Request::Tasks(_) => {
                self.asks.answer(ask, Err(Failure::new("this run has no engine now")));
            }
        }
    }

    pub(super) fn hung_up(&mut self, ask: AskId) {
        if self.asks.0.remove(&ask).is_some() {
            self.inputs.push_back(Input::Engine(Signal::AskDropped(ask)));
        }
    }

    pub(super) fn respond(&mut self, ask: AskId, response: Response) {
        if !self.with_dialogue(|dialogue, _| dialogue.respond(ask, &response)) {
            let answer = match response {
                Response::Text(text) => Ok(text),
                Response::Refuse(text) | Response::Prompt(text) => Err(Failure::new(text)),
                Response::Allow | Response::Abstain => Err(Failure::new("there is no answer")),
            };
            self.asks.answer(ask, answer);
        }
    }

    pub(super) fn supervised(&self) -> Supervised {
        let run = self.machine.run();
        Supervised {
            run: run.spec.id,
            task: run.spec.task,
            session: run.outbox.session,
            checked: run.goal.is_some(),
        }
    }

    /// On a thread of its own, so that a snapshot of a large repository keeps no tool call waiting.
    fn serve_tasks(&mut self, request: baton_tasks::Request, stream: UnixStream) {
        let (supervised, post) = (self.supervised(), self.post.clone());
        let errand = Errand::new(self.machine.run(), &self.site);
        std::thread::spawn(move || {
            let served = errand.and_then(|errand| {
                errand.with_store(|store, workspace| {
                    baton_tasks::serve(store, workspace, Some(&supervised), request)
                })
            });
            let _ = channel::send(stream, &served);
            if served.is_err() {
                post.input(Input::SessionInDoubt);
            }
        });
    }
}
