//! The daemon, as other processes start it, ask after it and stop it.
//!
//! It holds a kernel lock and answers on a socket, so nothing here goes by a stored pid.

mod serve;
mod unit;

use std::fs::File;
use std::io::{self, BufReader, ErrorKind, Read};
use std::os::fd::OwnedFd;
use std::os::unix::net::UnixStream;
use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use baton_config::Home;
use baton_core::failure::{Context, Failure};
use baton_core::launch::Environment;
use baton_keeper::{Programs, channel};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

pub use serve::serve;
pub use unit::unit;

/// The arguments that make `lk` the daemon.
pub(crate) const FOREGROUND: [&str; 3] = ["daemon", "start", "--foreground"];
/// How long the daemon may take to answer.
const ANSWER_TIMEOUT: Duration = Duration::from_secs(30);

/// What the daemon says to whoever connects.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Status {
    pub pid: u32,
    pub version: String,
    pub started_at: Timestamp,
    /// Why the web app is not served.
    pub app_failure: Option<Failure>,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Request {
    Stop,
    /// Read the trusted workflows and their switches again.
    Reload,
    /// Serve the open firings.
    Dispatch,
}

/// Whether this text of a service's file starts the daemon.
pub fn is_run_by(service: &str) -> bool {
    let mut words = service.split(|it: char| it.is_whitespace() || "<>\"'".contains(it));
    FOREGROUND.iter().all(|wanted| words.any(|word| word == *wanted))
}

pub fn log_file(home: &Home) -> PathBuf {
    home.state.join("daemon.log")
}

fn socket(home: &Home) -> PathBuf {
    home.state.join("daemon.sock")
}

pub(crate) fn open_log(home: &Home) -> io::Result<File> {
    File::options().create(true).append(true).open(log_file(home))
}

/// `None` if no daemon runs.
pub fn status(home: &Home) -> Result<Option<Status>, Failure> {
    Ok(greet(home)?.map(|(_, status)| status))
}

fn greet(home: &Home) -> Result<Option<(BufReader<UnixStream>, Status)>, Failure> {
    let greeted = baton_platform::socket::connect(&socket(home)).and_then(|stream| {
        baton_platform::socket::set_read_timeout(&stream, Some(ANSWER_TIMEOUT))?;
        let mut line = BufReader::new(stream);
        Ok(channel::receive(&mut line)?.map(|status| (line, status)))
    });
    match greeted {
        Ok(greeted) => Ok(greeted),
        Err(error) => match error.kind() {
            ErrorKind::NotFound | ErrorKind::ConnectionRefused | ErrorKind::ConnectionReset => {
                Ok(None)
            }
            _ => Err(see_log(home, Failure::caused("the daemon does not answer", &error))),
        },
    }
}

/// Starts the daemon if none runs, and returns once it has tried to serve the web app.
pub fn ensure(home: &Home, env: &Environment) -> Result<(), Failure> {
    if status(home)?.is_some() {
        return Ok(());
    }
    home.create_state()?;
    let failed = "could not start the daemon";
    // The daemon's standard input closes when it ends, which tells a failure from a slow start.
    let (mut lifeline, theirs) = UnixStream::pair().context(failed)?;
    lifeline.set_read_timeout(Some(Duration::from_millis(5))).context(failed)?;
    let log = open_log(home).context(failed)?;
    let mut command = Command::new(Programs::locate()?.lk);
    command.args(FOREGROUND).env_clear().envs(&env.0).current_dir("/");
    command.stdin(OwnedFd::from(theirs)).stdout(Stdio::null()).stderr(log);
    baton_platform::spawn_detached(&mut command).context(failed)?;
    drop(command);

    let began = Instant::now();
    loop {
        let has_ended = lifeline.read(&mut [0]).is_ok();
        if status(home)?.is_some() {
            return Ok(());
        }
        if has_ended || began.elapsed() > ANSWER_TIMEOUT {
            return Err(see_log(home, Failure::new("the daemon did not start")));
        }
    }
}

/// Returns when the daemon has gone, and says whether there was one.
pub fn stop(home: &Home) -> Result<bool, Failure> {
    ask(home, Request::Stop)
}

/// Returns once a running daemon watches what is trusted now, so that every later event counts.
pub fn reload(home: &Home) -> Result<(), Failure> {
    ask(home, Request::Reload).map(drop)
}

/// Returns when the daemon has done it, and says whether there was a daemon.
pub(crate) fn ask(home: &Home, request: Request) -> Result<bool, Failure> {
    let Some((mut line, status)) = greet(home)? else { return Ok(false) };
    let done =
        channel::send(line.get_ref(), &request).and_then(|()| io::copy(&mut line, &mut io::sink()));
    match (done, request) {
        (Err(error), Request::Stop) if error.kind() == ErrorKind::WouldBlock => {
            Err(Failure::new("the daemon is busy, and stops when it is done")
                .hint(format!("`kill {}` ends it at once, and disturbs no run", status.pid)))
        }
        // A busy daemon still has the request, and comes to it later.
        _ => Ok(true),
    }
}

fn see_log(home: &Home, failure: Failure) -> Failure {
    failure.hint(format!("its log is {}", log_file(home).display()))
}
