//! What the keeper's loop owns.

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::os::unix::net::UnixStream;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Instant;

use baton_core::record::Digest;
use baton_core::run::machine::{AskId, Input, Machine, Now};

use super::awake::SleepInhibitor;
use super::clients::Clients;
use super::events::EventSender;
use super::jobs::Jobs;
use super::journal::Journal;
use super::launchers::Launchers;
use super::outbox::OutboxWorker;
use super::pipes::StartLauncher;
use super::ref_guard::RefGuard;
use super::settings::Settings;

pub struct Keeper {
    pub machine: Machine,
    /// The zero of the machine's clock.
    pub began: Instant,
    /// Inputs that effects and events have led to, in order.
    pub inputs: VecDeque<Input>,
    pub journal: Journal,
    pub settings: Arc<Settings>,
    /// The protected files as they were when they were last looked at.
    pub fingerprint: BTreeMap<PathBuf, Digest>,
    /// The approved calls that are being carried out, and may change protected files.
    pub carrying_out: BTreeSet<AskId>,
    pub ref_guard: RefGuard,
    pub sleep_inhibitor: SleepInhibitor,
    pub events: EventSender,
    pub jobs: Jobs,
    pub outbox: OutboxWorker,
    pub clients: Clients,
    /// The connections on the agent socket that wait for an answer.
    pub asks: BTreeMap<AskId, UnixStream>,
    pub launchers: Launchers,
    pub start_launcher: StartLauncher,
}

pub fn now(began: Instant) -> Now {
    Now { steady: began.elapsed(), wall: jiff::Timestamp::now() }
}
