//! The control socket from the person's side: reaching a run's keeper, or starting one.

use std::fs::File;
use std::io::{BufRead, BufReader, ErrorKind};
use std::os::unix::net::UnixStream;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use baton_config::RunFiles;
use baton_core::failure::{Context, Failure};
use baton_core::ids::RunId;
use baton_core::launch::Environment;
use baton_core::run::wire::{Greeting, Order, PROTOCOL, Reply, Request};

use crate::{Programs, channel, os};

/// The hidden verb of `lk` that is a keeper.
pub const KEEP_VERB: &str = "__keep";

/// How long a keeper may take to listen.
const PATIENCE: Duration = Duration::from_secs(20);
/// How long a keeper that was just started has to take the lock, before another is started.
const HEAD_START: Duration = Duration::from_secs(2);

/// Whether the run has a keeper. The lock is the kernel's, so this is never stale.
pub fn has_keeper(files: &RunFiles) -> bool {
    os::lock::is_held(&files.keeper_lock())
}

/// Keeps any keeper from starting until it is dropped. `None` if the run has one.
pub fn block_keeper(files: &RunFiles) -> Result<Option<impl Sized + use<>>, Failure> {
    files.create()?;
    os::lock::try_take(&files.keeper_lock())
        .context(format_args!("could not lock {}", files.keeper_lock().display()))
}

pub fn keeper_pid(files: &RunFiles) -> Option<u32> {
    std::fs::read_to_string(files.keeper_lock()).ok().filter(|_| has_keeper(files))?.parse().ok()
}

/// An order that a keeper has been given.
pub struct Exchange {
    run: RunId,
    files: RunFiles,
    replies: BufReader<UnixStream>,
}

impl Exchange {
    /// Starts a keeper if the run has none.
    pub fn begin(
        run: RunId,
        files: RunFiles,
        order: Order,
        env: &Environment,
    ) -> Result<Self, Failure> {
        files.create()?;
        let began = Instant::now();
        let mut started: Option<Instant> = None;
        let (replies, greeting) = loop {
            if let Some(greeted) = greet(&files) {
                break greeted;
            }
            if began.elapsed() > PATIENCE {
                let failure = Failure::new(format!("the keeper of {run} does not answer"));
                let cure = keeper_pid(&files)
                    .map(|pid| format!("`kill -9 {pid}` interrupts the run, and loses nothing; "));
                return Err(failure.hint(format!(
                    "{}its log is {}",
                    cure.unwrap_or_default(),
                    files.log().display()
                )));
            }
            if !has_keeper(&files) && started.is_none_or(|started| started.elapsed() > HEAD_START) {
                start_keeper(run, &files, env)?;
                started = Some(Instant::now());
            }
            std::thread::sleep(Duration::from_millis(3));
        };
        if greeting.protocol != PROTOCOL {
            let failure =
                Failure::new(format!("the keeper of {run} is from another release of Baton"));
            return Err(failure.hint(format!("`kill {}`, then `lk resume {run}`", greeting.pid)));
        }
        channel::send(replies.get_ref(), &Request { order, env: env.clone() })
            .context(format_args!("could not reach the keeper of {run}"))?;
        Ok(Self { run, files, replies })
    }

    /// Whether no reply comes within `time`. It takes none.
    pub fn stays_silent(&mut self, time: Duration) -> bool {
        let limited = self.replies.get_ref().set_read_timeout(Some(time));
        let heard = limited.and_then(|()| self.replies.fill_buf().map(drop));
        let _ = self.replies.get_ref().set_read_timeout(None);
        heard.is_err_and(|error| error.kind() == ErrorKind::WouldBlock)
    }

    /// Waits for the next reply.
    pub fn reply(&mut self) -> Result<Reply, Failure> {
        let Self { run, files, replies } = self;
        channel::receive(replies).ok().flatten().ok_or_else(|| {
            Failure::new(format!("the keeper of {run} ended before it answered")).hint(format!(
                "`lk show {run}` says how far it got; its log is {}",
                files.log().display()
            ))
        })
    }
}

/// `None` also where the keeper was on its way out, and so has seen nothing.
fn greet(files: &RunFiles) -> Option<(BufReader<UnixStream>, Greeting)> {
    let mut replies = BufReader::new(os::socket::connect(&files.control_socket()).ok()?);
    replies.get_ref().set_read_timeout(Some(PATIENCE)).ok()?;
    let greeting = channel::receive(&mut replies).ok()??;
    replies.get_ref().set_read_timeout(None).ok()?;
    Some((replies, greeting))
}

fn start_keeper(run: RunId, files: &RunFiles, env: &Environment) -> Result<(), Failure> {
    let failed = format!("could not start a keeper for {run}");
    let log = File::options().create(true).append(true).open(files.log()).context(&failed)?;
    let mut command = Command::new(Programs::locate()?.lk);
    command.args([KEEP_VERB, &run.to_string()]).env_clear().envs(&env.0).current_dir("/");
    command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(log);
    os::spawn_detached(&mut command).context(&failed)
}
