//! The launchers that are connected to the keeper, and the one engine that one of them runs.

use std::collections::BTreeMap;
use std::os::unix::net::UnixStream;

use baton_core::failure::Failure;
use baton_core::launch::{Exit, Launch, ToLauncher};
use baton_engine::Connection;

use super::events::LinkId;
use super::pipes::Pipes;
use crate::channel;

#[derive(Default)]
pub struct Launchers {
    pub links: BTreeMap<LinkId, UnixStream>,
    /// The launcher in the run's terminal.
    pub terminal: Option<LinkId>,
    /// A launch is being planned. The flag says whether the engine was stopped meanwhile.
    pub planning: Option<bool>,
    pub engine: Option<RunningEngine>,
}

pub struct RunningEngine {
    pub connection: Box<dyn Connection>,
    /// `None` until a headless launcher has attached.
    pub link: Option<LinkId>,
    pub headless: Option<Headless>,
}

/// A headless launcher runs one engine. Its end is reported once its pipes have drained, so that
/// the engine's last lines come first.
pub struct Headless {
    pub pipes: Pipes,
    /// Waits for the launcher to attach. Taken away if the engine is stopped before that.
    pub launch: Option<Box<Launch>>,
    pub end: Option<Result<Exit, Failure>>,
}

impl Launchers {
    pub fn is_idle(&self) -> bool {
        self.engine.is_none()
    }

    pub fn wants_poll(&self) -> bool {
        self.engine.as_ref().is_some_and(|engine| engine.connection.wants_poll())
    }

    pub fn begin_launch(&mut self) {
        self.planning = Some(false);
    }

    /// Takes on a launcher whose engine is at work in a terminal.
    pub fn adopt(&mut self, link: LinkId, stream: UnixStream, connection: Box<dyn Connection>) {
        self.links.insert(link, stream);
        self.terminal = Some(link);
        self.engine = Some(RunningEngine { connection, link: Some(link), headless: None });
    }

    pub fn offer(&self, notice: String) {
        self.send(self.terminal, &ToLauncher::OfferHandBack { notice });
    }

    pub fn close_terminal(&mut self, last_message: Option<String>) {
        let terminal = self.terminal.take();
        self.send(terminal, &ToLauncher::Close { last_message });
    }

    pub fn headless(&mut self) -> Option<&mut Headless> {
        self.engine.as_mut()?.headless.as_mut()
    }

    /// A launcher that can't be written to has gone, which its thread reports.
    pub fn send(&self, link: Option<LinkId>, order: &ToLauncher) {
        if let Some(stream) = link.and_then(|link| self.links.get(&link)) {
            let _ = channel::send(stream, order);
        }
    }
}
