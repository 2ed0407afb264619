//! One engine with all its processes, as the launcher holds it from outside the sandbox.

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
use baton_core::launch::{Environment, Exit, Launch, TerminalKind};
use baton_core::text;
use baton_platform::lock::Lock;
use baton_platform::tree::Descendants;
use baton_platform::{Platform, program, spawn};
use rustix::process::Signal;

use super::leftovers;
use super::link::{Incoming, Link};
use super::reaper::{FromReaper, LEFTOVER_GRACE, ToReaper};
use crate::sandbox::Sandbox;

/// How long an engine gets to save its conversation and run its last hooks, before SIGKILL.
const GRACE: Duration = Duration::from_secs(3);
/// How long a reaper gets to carry out a SIGKILL, before it is killed itself.
const REAPER_GRACE: Duration = Duration::from_secs(2);
const START_TIMEOUT: Duration = Duration::from_secs(30);

/// The signals that a terminal sends to its whole process group. Only the engine may act on these.
const TERMINAL_SIGNALS: &[Signal] =
    &[Signal::HUP, Signal::INT, Signal::QUIT, Signal::TERM, Signal::TSTP];

#[derive(Clone, Copy)]
enum Stage {
    Running,
    Asked { until: Instant },
    Killed { until: Instant },
}

/// An engine's processes. Dropping it ends them all, waits, and only then frees the lock.
pub struct ProcessTree {
    reaper: Link<FromReaper, ToReaper>,
    stage: Stage,
    descendants: Descendants,
    _lock: Lock,
}

impl ProcessTree {
    pub fn start(
        files: &RunFiles,
        mut launch: Launch,
        terminal_kind: &TerminalKind,
    ) -> Result<Self, Failure> {
        let lock = leftovers::claim(files)
            .context("could not lock the conversation")?
            .ok_or_else(|| Failure::new("the conversation is open in another process"))?;
        let cannot = "could not start the engine";
        let process_list = leftovers::process_list(files);
        let mut descendants = Descendants::hold(&process_list).context(cannot)?;
        let mut reapers_env = Environment::default();
        for env in [&mut launch.env, &mut reapers_env] {
            leftovers::mark(files).put_on(env);
            descendants.mark(env);
        }
        let (ours, theirs) = UnixStream::pair().context(cannot)?;
        let stderr = io::stderr().as_fd().try_clone_to_owned().context(cannot)?;
        let (link_number, stderr_number) = (theirs.as_raw_fd(), stderr.as_raw_fd());

        let (mut command, read_only_paths) = reaper_command(&launch, [theirs.into(), stderr])?;
        command.args(["__launch", "--ward", &link_number.to_string()]);
        command.args((Platform::is_portable() && launch.sandbox.is_none()).then_some("--portable"));
        command.env_clear().envs(&reapers_env.0).current_dir("/").stderr(Stdio::piped());
        spawn::ignore(&mut command, TERMINAL_SIGNALS);
        if *terminal_kind == TerminalKind::Headless {
            // A script's `kill 0` must not reach the keeper.
            command.process_group(0);
        }
        let reaper_stderr = command.spawn().context(cannot)?.stderr.take();
        // It holds the reaper's end of the link, which would keep a dead reaper from showing.
        drop(command);
        descendants.track_now();

        let mut tree =
            Self { reaper: Link::new(ours), stage: Stage::Running, descendants, _lock: lock };
        let start = ToReaper::Start {
            launch: Box::new(launch),
            read_only_paths,
            process_list,
            stderr: stderr_number,
        };
        match tree.handshake(&start).context(cannot)? {
            Incoming::Message(FromReaper::Started) => Ok(tree),
            Incoming::Message(FromReaper::Failed(failure)) => Err(failure),
            _ => {
                drop(tree);
                let mut said = String::new();
                let _ = reaper_stderr.map(|mut pipe| pipe.read_to_string(&mut said));
                let causes = said.lines().map(|line| text::gist(line, 500)).collect();
                Err(Failure { causes, ..Failure::new(cannot) })
            }
        }
    }

    fn handshake(&mut self, start: &ToReaper) -> io::Result<Incoming<FromReaper>> {
        let deadline = Some(Instant::now() + START_TIMEOUT);
        match self.reaper.receive_by(deadline)? {
            Incoming::Message(FromReaper::Ready) => {
                self.reaper.send(start);
                self.reaper.receive_by(deadline)
            }
            other => Ok(other),
        }
    }

    /// Sends the engine `signal`, and SIGKILL if it is still there after a grace.
    pub fn stop(&mut self, signal: Signal) {
        if let Stage::Running = self.stage {
            self.reaper.send(&ToReaper::Signal(signal.as_raw()));
            self.stage = Stage::Asked { until: Instant::now() + GRACE };
        }
    }

    pub fn kill(&mut self) {
        if !matches!(self.stage, Stage::Killed { .. }) {
            self.reaper.send(&ToReaper::Signal(Signal::KILL.as_raw()));
            self.stage = Stage::Killed { until: Instant::now() + REAPER_GRACE };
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
        match self.reaper.receive() {
            Incoming::Message(FromReaper::Ended(exit)) => Some(exit),
            Incoming::Nothing if !overdue => None,
            Incoming::Nothing if matches!(self.stage, Stage::Asked { .. }) => {
                self.kill();
                None
            }
            // The engine is killed with its reaper.
            _ => Some(Exit::Signal(Signal::KILL.as_raw())),
        }
    }
}

/// The command that runs `lk` where the engine is to be, and the paths that it must make read-only.
fn reaper_command(
    launch: &Launch,
    passed: [OwnedFd; 2],
) -> Result<(Command, Vec<PathBuf>), Failure> {
    let passed = Vec::from(passed.map(Arc::new));
    if let Some(spec) = &launch.sandbox {
        return Ok(Sandbox::find(&launch.env)?.lk_command(spec, passed));
    }
    let command =
        program::command("lk", passed).context("could not open the launcher's own program")?;
    Ok((command, Vec::new()))
}

impl AsFd for ProcessTree {
    fn as_fd(&self) -> BorrowedFd<'_> {
        self.reaper.as_fd()
    }
}

impl Drop for ProcessTree {
    fn drop(&mut self) {
        self.kill();
        self.descendants.end(LEFTOVER_GRACE);
    }
}
