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

use crate::{Programs, channel};

/// The hidden verb of `lk` that is a keeper.
pub const KEEP_VERB: &str = "__keep";

/// How long a keeper may take to listen, and to greet a caller.
const GREETING_TIMEOUT: Duration = Duration::from_secs(20);
/// How long a keeper that was just started has to take the lock, before another is started.
const RESTART_DELAY: Duration = Duration::from_secs(2);

/// Whether the run has a keeper. The lock is the kernel's, so this is never stale.
pub fn has_keeper(files: &RunFiles) -> bool {
    baton_platform::lock::is_held(&files.keeper_lock())
}

/// Keeps any keeper from starting until it is dropped. `None` if the run has one.
pub fn block_keeper(files: &RunFiles) -> Result<Option<impl Sized + use<>>, Failure> {
    files.create()?;
    let failed = format!("could not lock {}", files.keeper_lock().display());
    let lock = baton_platform::lock::try_take(&files.keeper_lock()).context(&failed)?;
    if lock.is_some() {
        // The last keeper's pid would be taken for the holder's, and may be another process's now.
        std::fs::write(files.keeper_lock(), "").context(&failed)?;
    }
    Ok(lock)
}

pub fn keeper_pid(files: &RunFiles) -> Option<u32> {
    std::fs::read_to_string(files.keeper_lock()).ok().filter(|_| has_keeper(files))?.parse().ok()
}

/// The connection on which a keeper replies to one order.
pub struct Exchange {
    run: RunId,
    files: RunFiles,
    replies: BufReader<UnixStream>,
}

impl Exchange {
    /// Sends the order, after starting a keeper if the run has none.
    pub fn begin(
        run: RunId,
        files: RunFiles,
        order: Order,
        env: &Environment,
    ) -> Result<Self, Failure> {
        files.create()?;
        let request = Request { order, env: env.clone() };
        // A recovery may be asked for twice, and has to go on if the caller exits before the greeting.
        let early = Some(&request).filter(|request| request.order == Order::Recover);
        let began = Instant::now();
        let mut started: Option<Instant> = None;
        let (replies, greeting) = loop {
            if let Some(greeted) = greet(&files, early) {
                break greeted;
            }
            if began.elapsed() > GREETING_TIMEOUT {
                let failure = Failure::new(format!("the keeper of {run} does not answer"));
                let advice = keeper_pid(&files)
                    .map(|pid| format!("`kill -9 {pid}` interrupts the run, and loses nothing; "));
                return Err(failure.hint(format!(
                    "{}its log is {}",
                    advice.unwrap_or_default(),
                    files.log().display()
                )));
            }
            if !has_keeper(&files)
                && started.is_none_or(|started| started.elapsed() > RESTART_DELAY)
            {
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
        if early.is_none() {
            channel::send(replies.get_ref(), &request)
                .context(format_args!("could not reach the keeper of {run}"))?;
        }
        Ok(Self { run, files, replies })
    }

    /// Whether no reply comes within `time`. A reply that does come is left for [`Self::reply`].
    pub fn stays_silent(&mut self, time: Duration) -> bool {
        let limited = baton_platform::socket::set_read_timeout(self.replies.get_ref(), Some(time));
        let heard = limited.and_then(|()| self.replies.fill_buf().map(drop));
        let _ = baton_platform::socket::set_read_timeout(self.replies.get_ref(), None);
        heard.is_err_and(|error| {
            matches!(error.kind(), ErrorKind::WouldBlock | ErrorKind::Interrupted)
        })
    }

    /// Waits for the next reply.
    pub fn reply(&mut self) -> Result<Reply, Failure> {
        let Self { run, files, replies } = self;
        channel::receive(replies).ok().flatten().ok_or_else(|| {
            Failure::new(format!("the keeper of {run} ended before it answered")).hint(format!(
                "`lk show {run}` says how far it got; its log is {}. A keeper from before an \
                 upgrade drops an order that is new: `lk pause {run}` lets a new one take its place",
                files.log().display()
            ))
        })
    }
}

/// Connects, sends `early` and reads the greeting. `None` if no keeper listens, or it is exiting.
fn greet(files: &RunFiles, early: Option<&Request>) -> Option<(BufReader<UnixStream>, Greeting)> {
    let mut replies =
        BufReader::new(baton_platform::socket::connect(&files.control_socket()).ok()?);
    early.map(|request| channel::send(replies.get_ref(), request)).transpose().ok()?;
    baton_platform::socket::set_read_timeout(replies.get_ref(), Some(GREETING_TIMEOUT)).ok()?;
    let greeting = channel::receive(&mut replies).ok()??;
    baton_platform::socket::set_read_timeout(replies.get_ref(), None).ok()?;
    Some((replies, greeting))
}

fn start_keeper(run: RunId, files: &RunFiles, env: &Environment) -> Result<(), Failure> {
    let failed = format!("could not start a keeper for {run}");
    start_detached(&[KEEP_VERB, &run.to_string()], files, env, Stdio::null(), &failed)
}

/// Starts `lk` in the background, with its errors going to the run's log.
pub(crate) fn start_detached(
    args: &[&str],
    files: &RunFiles,
    env: &Environment,
    stdin: Stdio,
    failed: &str,
) -> Result<(), Failure> {
    let log = File::options().create(true).append(true).open(files.log()).context(failed)?;
    let mut command = Command::new(Programs::locate()?.lk);
    command.args(args).env_clear().envs(&env.0).current_dir("/");
    command.stdin(stdin).stdout(Stdio::null()).stderr(log);
    baton_platform::spawn_detached(&mut command).context(failed)
}
