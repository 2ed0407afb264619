//! One engine with all its processes, as the launcher holds it from outside the sandbox.

use std::collections::HashSet;
use std::io::{self, Read};
use std::os::fd::{AsFd, AsRawFd, BorrowedFd, OwnedFd};
use std::os::unix::net::UnixStream;
use std::os::unix::process::CommandExt;
use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::sync::Arc;
use std::time::{Duration, Instant};

use baton_config::RunFiles;
use baton_core::failure::{Context, Failure};
use baton_core::launch::{Exit, Launch, TerminalKind};
use baton_core::text;
use rustix::process::{Pid, Signal};

use super::leftovers::{self, MARKER};
use super::link::{Incoming, Link};
use super::warden::{FromWarden, LEFTOVER_GRACE, ToWarden};
use crate::os::lock::Lock;
use crate::os::{process, spawn};
use crate::sandbox::Sandbox;

/// How long an engine gets to save its conversation and run its last hooks, before SIGKILL.
const GRACE: Duration = Duration::from_secs(3);
/// How long a warden gets to carry out a SIGKILL, before it is killed itself.
const WARDEN_GRACE: Duration = Duration::from_secs(2);
const START_LIMIT: Duration = Duration::from_secs(30);

/// What a terminal sends to its whole process group. Only the engine may act on these.
const FROM_THE_TERMINAL: &[Signal] =
    &[Signal::HUP, Signal::INT, Signal::QUIT, Signal::TERM, Signal::TSTP];

#[derive(Clone, Copy)]
enum Stage {
    Running,
    Asked { until: Instant },
    Killed { until: Instant },
}

/// Dropping it ends every process, waits for that, and only then frees the conversation's lock.
pub struct Tree {
    warden: Link<FromWarden, ToWarden>,
    stage: Stage,
    /// Children that this process had before, which are none of the engine's.
    strangers: HashSet<Pid>,
    _lock: Lock,
}

impl Tree {
    pub fn start(
        files: &RunFiles,
        mut launch: Launch,
        terminal_kind: &TerminalKind,
    ) -> Result<Self, Failure> {
        let lock = leftovers::claim(files)
            .context("could not lock the conversation")?
            .ok_or_else(|| Failure::new("the conversation is open in another process"))?;
        let cannot = "could not start the engine";
        launch.env.set(MARKER, &files.folder);
        let (ours, theirs) = UnixStream::pair().context(cannot)?;
        let stderr = io::stderr().as_fd().try_clone_to_owned().context(cannot)?;
        let (link_number, stderr_number) = (theirs.as_raw_fd(), stderr.as_raw_fd());

        let (mut command, seals) = warden(&launch, [theirs.into(), stderr])?;
        command.args(["__launch", "--ward", &link_number.to_string()]);
        command.env_clear().env(MARKER, &files.folder).current_dir("/").stderr(Stdio::piped());
        spawn::ignore(&mut command, FROM_THE_TERMINAL);
        if *terminal_kind == TerminalKind::Headless {
            // A script's `kill 0` must not reach the keeper.
            command.process_group(0);
        }
        let strangers = process::children();
        let complaints = command.spawn().context(cannot)?.stderr.take();
        // It holds the warden's end of the link, which would keep a dead warden from showing.
        drop(command);

        let mut tree =
            Self { warden: Link::new(ours), stage: Stage::Running, strangers, _lock: lock };
        let go = ToWarden::Go { launch: Box::new(launch), seals, stderr: stderr_number };
        match tree.shake_hands(&go).context(cannot)? {
            Incoming::Message(FromWarden::Started) => Ok(tree),
            Incoming::Message(FromWarden::Failed(failure)) => Err(failure),
            _ => {
                drop(tree);
                let mut said = String::new();
                let _ = complaints.map(|mut pipe| pipe.read_to_string(&mut said));
                let causes = said.lines().map(|line| text::gist(line, 500)).collect();
                Err(Failure { causes, ..Failure::new(cannot) })
            }
        }
    }

    fn shake_hands(&mut self, go: &ToWarden) -> io::Result<Incoming<FromWarden>> {
        let deadline = Some(Instant::now() + START_LIMIT);
        match self.warden.receive_by(deadline)? {
            Incoming::Message(FromWarden::Ready) => {
                self.warden.send(go);
                self.warden.receive_by(deadline)
            }
            other => Ok(other),
        }
    }

    /// Sends the engine `signal`, and SIGKILL if it is still there after a grace.
    pub fn stop(&mut self, signal: Signal) {
        if let Stage::Running = self.stage {
            self.warden.send(&ToWarden::Signal(signal.as_raw()));
            self.stage = Stage::Asked { until: Instant::now() + GRACE };
        }
    }

    pub fn kill(&mut self) {
        if !matches!(self.stage, Stage::Killed { .. }) {
            self.warden.send(&ToWarden::Signal(Signal::KILL.as_raw()));
            self.stage = Stage::Killed { until: Instant::now() + WARDEN_GRACE };
        }
    }

    /// When to call [`Self::exit`] again, if the descriptor is not readable before.
    pub fn deadline(&self) -> Option<Instant> {
        match self.stage {
            Stage::Running => None,
            Stage::Asked { until } | Stage::Killed { until } => Some(until),
        }
    }

    /// How the engine ended, once it has.
    pub fn exit(&mut self) -> Option<Exit> {
        let overdue = self.deadline().is_some_and(|deadline| Instant::now() >= deadline);
        match self.warden.receive() {
            Incoming::Message(FromWarden::Ended(exit)) => Some(exit),
            Incoming::Nothing if !overdue => None,
            Incoming::Nothing if matches!(self.stage, Stage::Asked { .. }) => {
                self.kill();
                None
            }
            // The engine is killed with its warden.
            _ => Some(Exit::Signal(Signal::KILL.as_raw())),
        }
    }
}

/// The command that runs `lk` where the engine is to be, and the paths that it must seal there.
fn warden(launch: &Launch, passed: [OwnedFd; 2]) -> Result<(Command, Vec<PathBuf>), Failure> {
    let mut passed = Vec::from(passed.map(Arc::new));
    let lk = process::own_program().context("could not open the launcher's own program")?;
    if let Some(walls) = &launch.sandbox {
        return Ok(Sandbox::find(&launch.env, lk)?.around_lk(walls, passed));
    }
    let mut command = Command::new(spawn::path_of(lk.as_fd()));
    command.arg0("lk");
    passed.push(Arc::new(lk.into()));
    spawn::start_clean(&mut command, passed);
    Ok((command, Vec::new()))
}

impl AsFd for Tree {
    fn as_fd(&self) -> BorrowedFd<'_> {
        self.warden.as_fd()
    }
}

impl Drop for Tree {
    fn drop(&mut self) {
        self.kill();
        process::end_children(LEFTOVER_GRACE, &self.strangers);
    }
}
