//! The engine's own parent, and the first process in its sandbox.
//!
//! A sandbox forwards no signal, and hides how a program ended and that it stopped. The reaper
//! does those things for the launcher. It starts nothing until the launcher has answered it from
//! outside, so a launcher that was killed while the sandbox was being built leaves nothing behind.

use std::io;
use std::os::fd::{AsFd, RawFd};
use std::path::PathBuf;
use std::process::Command;
use std::time::Duration;

use baton_core::failure::{Context, Failure};
use baton_core::launch::{Exit, Launch};
use baton_platform::sandbox::{self, ReadOnlyMounts};
use baton_platform::signals::Signals;
use baton_platform::spawn;
use baton_platform::tree::Descendants;
use rustix::process::{Pid, Signal, WaitOptions};
use serde::{Deserialize, Serialize};

use super::link::{Incoming, Link, readable, wait};

/// How long the processes that an engine left behind get between SIGTERM and SIGKILL.
pub const LEFTOVER_GRACE: Duration = Duration::from_millis(250);

#[derive(Serialize, Deserialize)]
pub enum ToReaper {
    Start {
        launch: Box<Launch>,
        read_only_paths: Vec<PathBuf>,
        process_list: PathBuf,
        /// The engine's standard error. The reaper's own is for why a sandbox failed.
        stderr: RawFd,
    },
    Signal(i32),
}

#[derive(Serialize, Deserialize)]
pub enum FromReaper {
    Ready,
    Started,
    Failed(Failure),
    /// The engine and all that it started are gone.
    Ended(Exit),
}

type Launcher = Link<ToReaper, FromReaper>;

/// Runs one engine for the launcher at the other end of the inherited socket `link`.
pub fn run_reaper(link: RawFd) -> Result<(), Failure> {
    let lost = "the reaper lost its launcher";
    let not_parent = "could not become the engine's parent";
    let mut launcher = Launcher::new(spawn::inherited(link).context(lost)?.into());
    let mut signals = sandbox::keep_private()
        .and_then(|()| Signals::catch(&[Signal::CHILD, Signal::TSTP]))
        .context(not_parent)?;
    launcher.send(&FromReaper::Ready);
    let Incoming::Message(ToReaper::Start { launch, read_only_paths, process_list, stderr }) =
        launcher.receive_by(None).context(lost)?
    else {
        return Err(Failure::new(lost));
    };
    let mut tree = Descendants::hold(&process_list).context(not_parent)?;
    let mounts = launch.sandbox.is_some().then(|| ReadOnlyMounts::watched(read_only_paths));
    let mounts = mounts.transpose()?;
    match start(&launch, stderr) {
        Err(failure) => launcher.send(&FromReaper::Failed(failure)),
        Ok(engine) => {
            launcher.send(&FromReaper::Started);
            let exit = supervise(engine, &mut tree, &mut launcher, &mut signals, mounts.as_ref());
            tree.end(LEFTOVER_GRACE);
            launcher.send(&FromReaper::Ended(exit.context("could not wait for the engine")?));
        }
    }
    Ok(())
}

fn start(launch: &Launch, stderr: RawFd) -> Result<Pid, Failure> {
    std::env::set_current_dir(&launch.cwd)
        .context(format_args!("could not enter {}", launch.cwd.display()))?;
    let mut command = Command::new(&launch.program);
    command.args(&launch.args).env_clear().envs(&launch.env.0).env("PWD", &launch.cwd);
    spawn::start_clean(&mut command, Vec::new());
    if launch.sandbox.is_some() {
        sandbox::unprivileged(&mut command);
    }
    spawn::die_with_parent(&mut command);
    spawn::inherited(stderr)
        .and_then(|stderr| command.stderr(stderr).spawn())
        .map(|engine| Pid::from_child(&engine))
        .context(format_args!("could not start {}", launch.program.display()))
}

/// Passes signals on until the engine has ended.
fn supervise(
    engine: Pid,
    tree: &mut Descendants,
    launcher: &mut Launcher,
    signals: &mut Signals,
    mounts: Option<&ReadOnlyMounts>,
) -> io::Result<Exit> {
    loop {
        let mut suspended = signals.take().contains(&Signal::TSTP);
        let changes = WaitOptions::NOHANG | WaitOptions::UNTRACED;
        while let Some((pid, status)) = rustix::process::wait(changes)? {
            match (status.exit_status(), status.terminating_signal()) {
                _ if pid != engine => {}
                (Some(code), _) => return Ok(Exit::Code(code)),
                (_, Some(signal)) => return Ok(Exit::Signal(signal)),
                (None, None) => suspended = true,
            }
        }
        if suspended {
            // A pane has no shell to type `fg` in, and a stopped engine can't hand the run back.
            let _ = rustix::process::kill_current_process_group(Signal::CONT);
            let _ = rustix::process::kill_process(engine, Signal::CONT);
        }
        mounts.inspect(|mounts| mounts.restore());
        match launcher.receive() {
            Incoming::Message(ToReaper::Signal(number)) => {
                let signal = Signal::from_named_raw(number).unwrap_or(Signal::KILL);
                tree.track_now();
                let _ = rustix::process::kill_process(engine, signal);
            }
            Incoming::Nothing => {
                let watcher_fd = mounts.and_then(ReadOnlyMounts::watcher_fd);
                let sources = [launcher.as_fd(), signals.as_fd()].into_iter().chain(watcher_fd);
                wait(sources.map(readable), tree.track())?;
            }
            Incoming::Gone | Incoming::Message(ToReaper::Start { .. }) => {
                tree.track_now();
                let _ = rustix::process::kill_process(engine, Signal::KILL);
                return Ok(Exit::Signal(Signal::KILL.as_raw()));
            }
        }
    }
}
