//! What the keeper's threads send to its loop.

use std::os::unix::net::UnixStream;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::mpsc::{Receiver, SyncSender, sync_channel};

use baton_core::failure::Failure;
use baton_core::launch::{FromLauncher, TerminalKind};
use baton_core::run::machine::{AskId, ClientId, Flushed, Input};
use baton_core::run::wire::Request;

use super::launch::LaunchPlan;
use super::prepare::Preparation;
use crate::agent;

/// How many events may wait for the loop before their threads wait too.
const BACKLOG: usize = 64;

/// One connection of a launcher.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct LinkId(pub u64);

pub enum LoopEvent {
    Connected(ClientId, UnixStream),
    Ordered(ClientId, Box<Request>),
    Disconnected(ClientId),
    Asked(AskId, agent::Request, UnixStream),
    HungUp(AskId),
    Launcher(LinkId, LauncherEvent),
    /// A line of a headless engine's standard output.
    Line(Vec<u8>),
    /// A headless launcher has exited, and all that its engine wrote has arrived.
    Drained {
        stderr: String,
    },
    /// A launcher has died, and what its engine left running has been ended.
    LeftoversKilled {
        closed: bool,
        stderr: String,
    },
    Prepared(Result<Preparation, Failure>),
    LaunchPlanned(Result<LaunchPlan, Failure>),
    Flushed(Result<Flushed, Failure>),
    Briefing(AskId, String),
    /// The guard has seen the refs as they are, so the call that was allowed may run.
    RefsSeen(AskId),
    /// The result of a job that concerns only the machine.
    Input(Box<Input>),
}

impl From<Input> for LoopEvent {
    fn from(input: Input) -> Self {
        Self::Input(Box::new(input))
    }
}

pub enum LauncherEvent {
    Attached { stream: UnixStream, terminal_kind: TerminalKind, running: bool },
    Said(FromLauncher),
    Gone,
}

/// The sending end of the loop's queue, and the source of every id.
#[derive(Clone)]
pub struct EventSender {
    sender: SyncSender<LoopEvent>,
    last_id: Arc<AtomicU64>,
}

impl EventSender {
    pub fn new() -> (Self, Receiver<LoopEvent>) {
        let (sender, receiver) = sync_channel(BACKLOG);
        (Self { sender, last_id: Arc::default() }, receiver)
    }

    /// The loop only stops listening when the process is about to end.
    pub fn send(&self, event: impl Into<LoopEvent>) {
        let _ = self.sender.send(event.into());
    }

    pub fn new_id(&self) -> u64 {
        self.last_id.fetch_add(1, Ordering::Relaxed) + 1
    }
}
