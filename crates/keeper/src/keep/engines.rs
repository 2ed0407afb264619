//! The keeper's launchers, and the one engine that one of them runs.

use std::collections::BTreeMap;
use std::os::unix::net::UnixStream;

use baton_core::failure::Failure;
use baton_core::launch::{Exit, FromLauncher, Launch, TerminalKind, ToLauncher};
use baton_core::run::machine::{ClientId, Input, Signal, Start, WhichConversation};
use baton_core::run::wire::{Order, Reply};

use super::Keeper;
use super::arrivals::{LinkId, News};
use super::pipes::Pipes;
use crate::engine::Dialogue;
use crate::{channel, launcher};

#[derive(Default)]
pub struct Engines {
    links: BTreeMap<LinkId, UnixStream>,
    /// The launcher in the run's terminal.
    terminal: Option<LinkId>,
    active: Option<Active>,
}

struct Active {
    dialogue: Dialogue,
    /// `None` until a headless launcher has attached.
    link: Option<LinkId>,
    headless: Option<Headless>,
}

/// A headless launcher runs one engine. Its end is reported once its pipes have drained, so that
/// the engine's last lines come first.
struct Headless {
    pipes: Pipes,
    /// Waits for the launcher to attach. Taken away if the engine is stopped before that.
    launch: Option<Box<Launch>>,
    end: Option<Result<Exit, Failure>>,
}

impl Engines {
    pub fn is_empty(&self) -> bool {
        self.active.is_none()
    }

    pub fn dialogue(&mut self) -> Option<&mut Dialogue> {
        self.active.as_mut().map(|active| &mut active.dialogue)
    }

    pub fn wants_poll(&self) -> bool {
        self.active.as_ref().is_some_and(|active| active.dialogue.wants_poll())
    }

    /// Takes on a launcher whose engine is at work in a terminal.
    pub fn adopt(&mut self, link: LinkId, stream: UnixStream, dialogue: Dialogue) {
        self.links.insert(link, stream);
        self.terminal = Some(link);
        self.active = Some(Active { dialogue, link: Some(link), headless: None });
    }

    pub fn write(&mut self, line: String) {
        if let Some(headless) = self.headless() {
            headless.pipes.write(line);
        }
    }

    pub fn offer(&self, notice: String) {
        self.send(self.terminal, &ToLauncher::OfferHandBack { notice });
    }

    pub fn close_terminal(&mut self, farewell: Option<String>) {
        let terminal = self.terminal.take();
        self.send(terminal, &ToLauncher::Close { farewell });
    }

    fn headless(&mut self) -> Option<&mut Headless> {
        self.active.as_mut()?.headless.as_mut()
    }

    /// A launcher that can't be written to has gone, which its thread reports.
    fn send(&self, link: Option<LinkId>, order: &ToLauncher) {
        if let Some(stream) = link.and_then(|link| self.links.get(&link)) {
            let _ = channel::send(stream, order);
        }
    }
}

impl Keeper {
    pub(super) fn launch(&mut self, start: &Start) {
        if let Err(failure) = self.try_launch(start) {
            self.inputs.push_back(Input::LaunchFailed(failure));
        }
    }

    fn try_launch(&mut self, start: &Start) -> Result<(), Failure> {
        let claude = self.site.claude()?;
        if let WhichConversation::Resume(id) = start.conversation
            && !claude.can_resume(id)
        {
            self.inputs.push_back(Input::Engine(Signal::Unresumable));
            return Ok(());
        }
        if let WhichConversation::New { fork_of: Some(original), .. } = start.conversation
            && !claude.can_resume(original)
        {
            return Err(Failure::new(format!("the adopted conversation, {original}, is gone")));
        }
        let (mut launch, dialogue) = self.site.launch(self.machine.run(), start)?;
        if start.terminal_kind == TerminalKind::Headless {
            let pipes = Pipes::spawn(&self.site, &self.post)?;
            let headless = Headless { pipes, launch: Some(Box::new(launch)), end: None };
            self.engines.active = Some(Active { dialogue, link: None, headless: Some(headless) });
            // Sends the adapter's greeting.
            self.with_dialogue(|_, _| ());
            return Ok(());
        }
        let link =
            self.engines.terminal.ok_or_else(|| Failure::new("the run's terminal has closed"))?;
        if let Some((client, notice)) =
            self.machine.client().zip(claude.notice(&self.site.spec.project))
        {
            self.clients.tell(client, &Reply::Said(notice));
        }
        launch.banner = self.clients.take_words(None);
        self.engines.send(Some(link), &ToLauncher::Launch(Box::new(launch)));
        self.engines.active = Some(Active { dialogue, link: Some(link), headless: None });
        Ok(())
    }

    pub(super) fn stop_engine(&mut self) {
        let Some(active) = &self.engines.active else {
            return self.exited(None, false, String::new());
        };
        self.engines.send(active.link, &ToLauncher::Stop);
        self.engines.headless().into_iter().for_each(|headless| headless.launch = None);
    }

    pub(super) fn launcher_news(&mut self, link: LinkId, news: News) {
        let is_active =
            self.engines.active.as_ref().is_some_and(|active| active.link == Some(link));
        let is_terminal = self.engines.terminal == Some(link);
        match news {
            News::Attached { stream, terminal_kind, running } => {
                self.attached(link, stream, terminal_kind, running)
            }
            News::Said(FromLauncher::Started) if is_active => {
                self.inputs.push_back(Input::Launched)
            }
            News::Said(FromLauncher::Failed { reason }) if is_active => {
                self.ended(
                    link,
                    Err(Failure::new(format!("could not start the engine: {reason}"))),
                    false,
                );
            }
            News::Said(FromLauncher::Exited { exit, closed }) if is_active => {
                self.ended(link, Ok(exit), closed)
            }
            News::Said(FromLauncher::Typed) if is_active => {
                self.with_dialogue(|dialogue, _| dialogue.key_pressed());
                self.inputs.push_back(Input::KeyPressed);
            }
            News::Said(FromLauncher::HandBack { summary }) if is_terminal => {
                let client = ClientId(self.post.new_id());
                self.inputs.push_back(Input::Order(client, Order::HandBack { summary }));
            }
            News::Said(_) => {}
            News::Gone => {
                self.engines.links.remove(&link);
                if is_terminal {
                    self.engines.terminal = None;
                    self.inputs.push_back(Input::TerminalClosed);
                }
                if is_active
                    && self.engines.headless().is_none_or(|headless| headless.end.is_none())
                {
                    launcher::kill_leftovers(&self.site.files);
                    if self.engines.headless().is_none() {
                        self.exited(None, true, String::new());
                    }
                }
            }
        }
    }

    fn attached(
        &mut self,
        link: LinkId,
        stream: UnixStream,
        terminal_kind: TerminalKind,
        running: bool,
    ) {
        self.engines.links.insert(link, stream);
        let unattached =
            |active: &&mut Active| terminal_kind == TerminalKind::Headless && active.link.is_none();
        let mut order = ToLauncher::Close { farewell: None };
        if let Some(active) = self.engines.active.as_mut().filter(unattached) {
            active.link = Some(link);
            if let Some(launch) =
                active.headless.as_mut().and_then(|headless| headless.launch.take())
            {
                order = ToLauncher::Launch(launch);
            }
        } else if terminal_kind != TerminalKind::Headless
            && !running
            && self.machine.awaits_terminal()
        {
            self.engines.terminal = Some(link);
            return self.inputs.push_back(Input::TerminalOpened(terminal_kind));
        }
        self.engines.send(Some(link), &order);
    }

    fn ended(&mut self, link: LinkId, end: Result<Exit, Failure>, closed: bool) {
        match self.engines.headless() {
            Some(headless) => {
                headless.end = Some(end);
                self.engines.send(Some(link), &ToLauncher::Close { farewell: None });
            }
            None => {
                self.engines.terminal.take_if(|terminal| closed && *terminal == link);
                self.report_end(Some(end), closed, String::new());
            }
        }
    }

    pub(super) fn drained(&mut self, complaint: String) {
        let end = self.engines.headless().and_then(|headless| headless.end.take());
        if end.is_none() {
            launcher::kill_leftovers(&self.site.files);
        }
        self.report_end(end, false, complaint);
    }

    fn report_end(&mut self, end: Option<Result<Exit, Failure>>, closed: bool, complaint: String) {
        match end.transpose() {
            Ok(exit) => self.exited(exit, closed, complaint),
            Err(failure) => {
                self.engines.active = None;
                self.inputs.push_back(Input::LaunchFailed(failure));
            }
        }
    }

    fn exited(&mut self, exit: Option<Exit>, closed: bool, complaint: String) {
        // The engine writes its last words to the transcript on its way out.
        self.with_dialogue(|dialogue, _| dialogue.poll());
        self.engines.active = None;
        self.inputs.push_back(Input::Exited { exit, closed, complaint });
    }
}
