//! Requests on the agent socket, and the gate's view of the engine's calls.

use std::os::unix::net::UnixStream;
use std::time::Duration;

use baton_config::outside_limits;
use baton_core::call::{Level, RuleId, Ruling, ToolCall};
use baton_core::failure::Failure;
use baton_core::run::machine::{AskId, Input, Machine, Response, Signal};
use baton_engine::{Connection, Host, Output};
use baton_tasks::{CallingRun, run_bridge};

use super::events::{EventSender, LoopEvent};
use super::settings::Settings;
use super::state::Keeper;
use super::status_line;
use super::task_access::TaskAccess;
use crate::{agent, channel};

/// The limit of one request about the Task, which may take a snapshot or reach a team's server.
const TASK_TIMEOUT: Duration = Duration::from_secs(5 * 60);
/// What a briefing leaves free of the engine's limit, for what the engine puts around it.
const BRIEFING_MARGIN: usize = 200;

struct Judge<'a> {
    machine: &'a Machine,
    settings: &'a Settings,
    events: &'a EventSender,
}

impl Host for Judge<'_> {
    fn new_ask(&mut self) -> AskId {
        AskId(self.events.new_id())
    }

    fn judge(&self, call: &ToolCall) -> Ruling {
        if self.machine.supervises() {
            let run = self.machine.run();
            let tools = self.settings.engine(run.engine).tools();
            return (run.spec.tool_limits().and_then(|it| outside_limits(call, it, &tools)))
                .map_or_else(
                    || self.settings.gate.judge(call, &run.inbox.granted),
                    |it| it.ruling,
                );
        }
        let allow = Ruling::new(Level::AutoApprove, None, None);
        self.settings.gate.floor(call).unwrap_or(allow)
    }

    fn judge_asked(&self, call: &ToolCall, rule: &str, reason: &str) -> Ruling {
        let (ruling, rule) = (self.judge(call), RuleId(rule.into()));
        if ruling.level >= Level::AskFirst || self.machine.run().inbox.granted.contains(&rule) {
            return ruling;
        }
        let reason = Some(reason.into());
        Ruling::new(Level::AskFirst, Some(rule), reason)
    }
}

impl Keeper {
    /// Lets the engine's adapter act, then passes on what it has to say and to write.
    pub(super) fn with_connection<T: Default>(
        &mut self,
        act: impl FnOnce(&mut dyn Connection, &mut dyn Host) -> T,
    ) -> T {
        let Some(engine) = &mut self.launchers.engine else { return T::default() };
        let Self { machine, settings, events, .. } = self;
        let result = act(&mut *engine.connection, &mut Judge { machine, settings, events });
        let (signals, output) = (engine.connection.take_signals(), engine.connection.take_output());
        for signal in signals {
            if matches!(signal, Signal::Finished { .. }) {
                self.report_protected_changes();
            }
            self.inputs.push_back(Input::Engine(signal));
        }
        for output in output {
            match output {
                Output::Line(line) => {
                    if let Some(headless) = self.launchers.headless() {
                        headless.pipes.write(line);
                    }
                }
                Output::Hook(ask, printed) => self.answer(ask, Ok(printed)),
            }
        }
        result
    }

    /// Where the gate alone holds the floor, this is how a change that got past it comes to light.
    pub(super) fn report_protected_changes(&mut self) {
        if !self.machine.supervises() || !self.carrying_out.is_empty() {
            return;
        }
        let before = std::mem::replace(&mut self.fingerprint, self.settings.gate.fingerprint());
        let gone = before.keys().filter(|path| !self.fingerprint.contains_key(*path));
        let other = self.fingerprint.iter().filter(|(path, now)| before.get(*path) != Some(now));
        let changed: Vec<_> =
            gone.chain(other.map(|(path, _)| path)).map(|p| p.to_string_lossy()).collect();
        if !changed.is_empty() {
            self.inputs.push_back(Input::Notice(format!(
                "A protected file changed without an approval while the run was live: {}. If that \
                 was not you, check it. The run keeps the policy that it started with.",
                changed.join(", ")
            )));
        }
    }

    pub(super) fn asked(&mut self, ask: AskId, request: agent::Request, stream: UnixStream) {
        match request {
            agent::Request::Tasks(request) => return self.serve_tasks(*request, stream),
            _ => self.asks.insert(ask, stream),
        };
        match request {
            agent::Request::Hook(input) if !self.launchers.is_idle() => {
                self.with_connection(|connection, host| connection.read_hook(ask, &input, host));
            }
            agent::Request::Status(input) => {
                self.with_connection(|connection, _| connection.read_status_line(&input));
                let line = status_line::line(&self.machine, self.began.elapsed(), &self.journal);
                self.answer(ask, Ok(line));
            }
            agent::Request::Tool(tool) => {
                self.inputs.push_back(Input::Engine(Signal::Tool { ask, tool }));
            }
            agent::Request::Hook(_) | agent::Request::Tasks(_) => {
                self.answer(ask, Err(Failure::new("this run has no engine now")));
            }
        }
    }

    pub(super) fn hung_up(&mut self, ask: AskId) {
        if self.asks.remove(&ask).is_some() {
            self.inputs.push_back(Input::Engine(Signal::AskDropped(ask)));
        }
    }

    pub(super) fn respond(&mut self, ask: AskId, response: Response) {
        if !self.with_connection(|connection, _| connection.respond(ask, &response)) {
            let answer = match response {
                Response::Text(text) => Ok(text),
                Response::Answers(texts) => Ok(texts.join("\n")),
                Response::Refuse(text) | Response::Prompt(text) => Err(Failure::new(text)),
                Response::Allow | Response::Abstain => Err(Failure::new("there is no answer")),
            };
            self.answer(ask, answer);
        }
    }

    fn answer(&mut self, ask: AskId, answer: Result<String, Failure>) {
        if let Some(stream) = self.asks.remove(&ask) {
            let _ = channel::send(stream, &answer);
        }
    }

    pub(super) fn brief(&mut self, ask: AskId) {
        let (task, calling_run) = self.task_access();
        let engine = self.settings.engine(self.machine.run().engine);
        let room = engine.capabilities().context_limit - BRIEFING_MARGIN;
        let work = move |limit: &_| {
            task.with_store(limit, |store, here| {
                run_bridge::briefing(store, here, &task.host, &calling_run, room)
            })
        };
        self.jobs.start(None, TASK_TIMEOUT, work, move |briefing| {
            let failed = |failure| format!("The Task's Pack could not be read: {failure}");
            Some(LoopEvent::Briefing(ask, briefing.unwrap_or_else(failed)))
        });
    }

    fn serve_tasks(&mut self, request: baton_tasks::Request, stream: UnixStream) {
        let (task, calling_run) = self.task_access();
        let work = move |limit: &_| {
            task.with_store(limit, |store, here| {
                baton_tasks::serve(store, here, &task.host, Some(&calling_run), request)
            })
        };
        self.jobs.start(None, TASK_TIMEOUT, work, move |served| {
            let _ = channel::send(stream, &served);
            served.is_err().then(|| Input::SessionMayHaveEnded.into())
        });
    }

    fn task_access(&self) -> (TaskAccess, CallingRun) {
        let run = self.machine.run();
        let calling_run = CallingRun {
            run: run.spec.id,
            task: run.spec.task,
            session: run.outbox.session,
            checked: run.goal.is_some(),
        };
        (TaskAccess::new(run, &self.settings), calling_run)
    }
}
