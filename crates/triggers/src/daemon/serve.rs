//! The daemon's own process.

use std::fs::{File, TryLockError};
use std::io::BufReader;
use std::os::unix::net::UnixStream;
use std::sync::mpsc::{self, Sender};
use std::thread;
use std::time::{Duration, Instant};

use baton_config::Home;
use baton_core::failure::{Context, Failure};
use baton_core::launch::Environment;
use baton_keeper::channel;
use jiff::Timestamp;

use super::{ANSWER_TIMEOUT, Request, Status, socket};
use crate::context::DaemonContext;
use crate::event_loop::EventLoop;
use crate::resume::resume_interrupted;
use crate::watcher::Wake;

/// Runs the daemon until somebody stops it. `app` is called once, before anybody is answered.
pub fn serve(
    home: &Home,
    env: &Environment,
    app: impl FnOnce(Home, Environment) -> Result<(), Failure>,
) -> Result<(), Failure> {
    home.create_state()?;
    let _lock = lock(home)?;
    let (host, (wake, woken)) =
        (DaemonContext { home: home.clone(), env: env.clone(), prints_log: true }, mpsc::channel());
    let version = env!("CARGO_PKG_VERSION");
    host.log(format_args!(
        "the daemon of Baton {version} starts as process {}",
        std::process::id()
    ));
    let event_loop = EventLoop::new(host.clone(), wake.clone())?;
    let listener =
        baton_platform::socket::listen(&socket(home)).context("the daemon could not listen")?;
    let status = Status {
        pid: std::process::id(),
        version: version.into(),
        started_at: Timestamp::now(),
        app_failure: app(home.clone(), env.clone()).err(),
    };
    if let Some(failure) = &status.app_failure {
        host.log(format_args!("the app is not served: {failure}"));
    }
    thread::spawn(move || {
        for caller in listener.incoming().flatten() {
            let (status, wake) = (status.clone(), wake.clone());
            thread::spawn(move || answer(caller, &status, &wake));
        }
    });
    resume_interrupted(&host).unwrap_or_else(|failure| host.log(failure));
    let ended = event_loop.run(&woken);
    host.log("the daemon stops");
    ended
}

/// Takes the daemon's lock, waiting for a daemon that is just starting or exiting.
fn lock(home: &Home) -> Result<File, Failure> {
    let path = home.state.join("daemon.lock");
    let failed = format!("could not lock {}", path.display());
    let (file, began) = (File::create(&path).context(&failed)?, Instant::now());
    loop {
        match file.try_lock() {
            Ok(()) => return Ok(file),
            Err(TryLockError::WouldBlock) if began.elapsed() < ANSWER_TIMEOUT => {}
            Err(error) => return Err(Failure::caused(failed, &error)),
        }
        if let Some(Status { pid, .. }) = super::status(home)? {
            return Err(Failure::new(format!("a daemon is running already, as process {pid}"))
                .hint("`lk daemon stop` ends it"));
        }
        thread::sleep(Duration::from_millis(10));
    }
}

fn answer(caller: UnixStream, status: &Status, wake: &Sender<Wake>) {
    let request = channel::send(&caller, status)
        .and_then(|()| channel::receive(&mut BufReader::new(&caller)));
    _ = wake.send(match request {
        Ok(Some(Request::Stop)) => {
            // The caller learns of the end when the process's exit closes this.
            std::mem::forget(caller);
            Wake::Stop
        }
        Ok(Some(Request::Reload)) => Wake::Asked { caller, reloads: true },
        Ok(Some(Request::Dispatch)) => Wake::Asked { caller, reloads: false },
        _ => return,
    });
}
