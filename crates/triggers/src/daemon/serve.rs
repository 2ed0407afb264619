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
use baton_keeper::{channel, os};
use jiff::Timestamp;

use super::{PATIENCE, Request, Status, socket};

/// Is the daemon until somebody stops it. `app` is called once, before anybody is answered.
pub fn serve(
    home: &Home,
    env: &Environment,
    app: impl FnOnce(Home, Environment) -> Result<(), Failure>,
) -> Result<(), Failure> {
    home.create_state()?;
    let _lock = lock(home)?;
    let listener = os::socket::listen(&socket(home)).context("the daemon could not listen")?;
    let status = Status {
        pid: std::process::id(),
        version: env!("CARGO_PKG_VERSION").into(),
        started_at: Timestamp::now(),
        app_failure: app(home.clone(), env.clone()).err(),
    };
    status.app_failure.iter().for_each(|failure| eprintln!("the app is not served: {failure}"));
    let (wake, woken) = mpsc::channel();
    thread::spawn(move || {
        for caller in listener.incoming().flatten() {
            let (status, wake) = (status.clone(), wake.clone());
            thread::spawn(move || answer(caller, &status, &wake));
        }
    });
    woken.recv().context("the daemon stopped listening")
}

/// Waits out a daemon that is just starting or leaving.
fn lock(home: &Home) -> Result<File, Failure> {
    let path = home.state.join("daemon.lock");
    let failed = format!("could not lock {}", path.display());
    let (file, began) = (File::create(&path).context(&failed)?, Instant::now());
    loop {
        match file.try_lock() {
            Ok(()) => return Ok(file),
            Err(TryLockError::WouldBlock) if began.elapsed() < PATIENCE => {}
            Err(error) => return Err(Failure::caused(failed, &error)),
        }
        if let Some(Status { pid, .. }) = super::status(home)? {
            return Err(Failure::new(format!("a daemon is running already, as process {pid}"))
                .hint("`lk daemon stop` ends it"));
        }
        thread::sleep(Duration::from_millis(10));
    }
}

fn answer(caller: UnixStream, status: &Status, wake: &Sender<()>) {
    let request = channel::send(&caller, status)
        .and_then(|()| channel::receive(&mut BufReader::new(&caller)));
    if let Ok(Some(Request::Stop)) = request {
        // The caller learns of the end when the process's exit closes this.
        std::mem::forget(caller);
        _ = wake.send(());
    }
}
