//! Starting and stopping the engine through a launcher, and following how it ends.

use std::os::unix::net::UnixStream;
use std::time::Duration;

use baton_core::failure::Failure;
use baton_core::launch::{Exit, FromLauncher, TerminalKind, ToLauncher};
use baton_core::run::floor_without_gate;
use baton_core::run::machine::{ClientId, GateReport, Input, JobId, Signal};
use baton_core::run::wire::{Order, Reply};

use super::events::{LauncherEvent, LinkId, LoopEvent};
use super::launch::LaunchPlan;
use super::launchers::{Headless, RunningEngine};
use super::pipes::Pipes;
use super::state::Keeper;
use crate::launcher;

/// How long the processes that a dead launcher left may take to die.
const KILL_TIMEOUT: Duration = Duration::from_secs(10);

impl Keeper {
    pub(super) fn launch_planned(&mut self, plan: Result<LaunchPlan, Failure>) {
        if self.launchers.planning.take() == Some(true) {
            return self.exited(None, false, String::new());
        }
        if let Err(failure) = plan.and_then(|plan| self.launch(plan)) {
            self.inputs.push_back(Input::LaunchFailed(failure));
        }
    }

    fn launch(&mut self, plan: LaunchPlan) -> Result<(), Failure> {
        self.launchers.engine = Some(match plan {
            LaunchPlan::Unresumable => {
                self.inputs.push_back(Input::Engine(Signal::Unresumable));
                return Ok(());
            }
            LaunchPlan::Headless(launch, connection) => {
                let pipes =
                    Pipes::open(&self.start_launcher, &self.settings.context, &self.events)?;
                let headless = Some(Headless { pipes, launch: Some(launch), end: None });
                RunningEngine { connection, link: None, headless }
            }
            LaunchPlan::InTerminal { mut launch, connection, notice, no_gate } => {
                let closed = || Failure::new("the run's terminal has closed");
                let link = Some(self.launchers.terminal.ok_or_else(closed)?);
                if let Some((client, notice)) = self.machine.client().zip(notice) {
                    self.clients.tell(client, &Reply::Said(notice));
                }
                if let Some(cause) = no_gate {
                    let warning = floor_without_gate(self.settings.for_engine().floor, &cause);
                    if let Some(client) = self.machine.client() {
                        self.clients.tell(client, &Reply::Warned(warning));
                    }
                    self.inputs.push_back(Input::Engine(Signal::Gate(GateReport::Missing(cause))));
                }
                launch.banner = self.clients.take_output(None);
                self.launchers.send(link, &ToLauncher::Launch(launch));
                RunningEngine { connection, link, headless: None }
            }
        });
        // Sends whatever the adapter has to say first.
        self.with_connection(|_, _| ());
        Ok(())
    }

    pub(super) fn stop_engine(&mut self) {
        if let Some(stopped) = &mut self.launchers.planning {
            *stopped = true;
            return self.jobs.cancel(JobId::Launch);
        }
        let Some(engine) = &self.launchers.engine else {
            return self.exited(None, false, String::new());
        };
        self.launchers.send(engine.link, &ToLauncher::Stop);
        self.launchers.headless().into_iter().for_each(|headless| headless.launch = None);
    }

    pub(super) fn launcher_event(&mut self, link: LinkId, event: LauncherEvent) {
        let runs_engine = self.launchers.engine.as_ref().is_some_and(|it| it.link == Some(link));
        let is_terminal = self.launchers.terminal == Some(link);
        match event {
            LauncherEvent::Attached { stream, terminal_kind, running } => {
                self.attached(link, stream, terminal_kind, running);
            }
            LauncherEvent::Said(FromLauncher::HandBack { summary }) if is_terminal => {
                let client = ClientId(self.events.new_id());
                self.inputs.push_back(Input::Order(client, Order::HandBack { summary }));
            }
            LauncherEvent::Said(message) if runs_engine => self.launcher_said(link, message),
            LauncherEvent::Said(_) => {}
            LauncherEvent::Gone => {
                self.launchers.links.remove(&link);
                if is_terminal {
                    self.launchers.terminal = None;
                    self.inputs.push_back(Input::TerminalClosed);
                }
                match self.launchers.headless() {
                    _ if !runs_engine => {}
                    // The leftovers hold the pipes open, and their draining reports the end.
                    Some(Headless { end: None, .. }) => self.kill_leftovers(None),
                    Some(_) => {}
                    None => {
                        let stderr = String::new();
                        self.kill_leftovers(Some(LoopEvent::LeftoversKilled {
                            closed: true,
                            stderr,
                        }));
                    }
                }
            }
        }
    }

    fn launcher_said(&mut self, link: LinkId, message: FromLauncher) {
        match message {
            FromLauncher::Started => self.inputs.push_back(Input::Launched),
            FromLauncher::Failed { reason } => {
                let failure = Failure::new(format!("could not start the engine: {reason}"));
                self.ended(link, Err(failure), false);
            }
            FromLauncher::Exited { exit, closed } => self.ended(link, Ok(exit), closed),
            FromLauncher::Typed => {
                self.with_connection(|connection, _| connection.key_pressed());
                self.ref_guard.follow(&self.machine, true);
                self.inputs.push_back(Input::KeyPressed);
            }
            FromLauncher::Attach { .. } | FromLauncher::HandBack { .. } => {}
        }
    }

    fn attached(&mut self, link: LinkId, stream: UnixStream, kind: TerminalKind, running: bool) {
        self.launchers.links.insert(link, stream);
        let is_headless = kind == TerminalKind::Headless;
        let mut order = ToLauncher::Close { last_message: None };
        if let Some(engine) =
            self.launchers.engine.as_mut().filter(|it| is_headless && it.link.is_none())
        {
            engine.link = Some(link);
            if let Some(launch) = engine.headless.as_mut().and_then(|it| it.launch.take()) {
                order = ToLauncher::Launch(launch);
            }
        } else if !is_headless && !running && self.machine.awaits_terminal() {
            self.launchers.terminal = Some(link);
            return self.inputs.push_back(Input::TerminalOpened(kind));
        }
        self.launchers.send(Some(link), &order);
    }

    fn ended(&mut self, link: LinkId, end: Result<Exit, Failure>, closed: bool) {
        if let Some(headless) = self.launchers.headless() {
            headless.end = Some(end);
            return self.launchers.send(Some(link), &ToLauncher::Close { last_message: None });
        }
        self.launchers.terminal.take_if(|terminal| closed && *terminal == link);
        self.report_end(end, closed, String::new());
    }

    pub(super) fn drained(&mut self, stderr: String) {
        match self.launchers.headless().and_then(|headless| headless.end.take()) {
            Some(end) => self.report_end(end, false, stderr),
            None => self.kill_leftovers(Some(LoopEvent::LeftoversKilled { closed: false, stderr })),
        }
    }

    fn kill_leftovers(&mut self, then: Option<LoopEvent>) {
        let files = self.settings.context.files.clone();
        let work = move |_: &_| {
            launcher::kill_leftovers(&files);
            Ok(())
        };
        self.jobs.start(None, KILL_TIMEOUT, work, |_| then);
    }

    fn report_end(&mut self, end: Result<Exit, Failure>, closed: bool, stderr: String) {
        match end {
            Ok(exit) => self.exited(Some(exit), closed, stderr),
            Err(failure) => {
                self.launchers.engine = None;
                self.inputs.push_back(Input::LaunchFailed(failure));
            }
        }
    }

    pub(super) fn exited(&mut self, exit: Option<Exit>, closed: bool, stderr: String) {
        // The engine writes its last words to the transcript on its way out.
        self.with_connection(|connection, _| connection.poll());
        self.launchers.engine = None;
        self.inputs.push_back(Input::Exited { exit, closed, stderr });
    }
}
