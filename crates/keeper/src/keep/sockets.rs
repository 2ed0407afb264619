//! The threads that wait on the keeper's sockets. They decide nothing.

use std::io::BufReader;
use std::os::unix::net::UnixStream;
use std::path::Path;
use std::time::Duration;

use baton_config::RunFiles;
use baton_core::failure::{Context, Failure};
use baton_core::launch::FromLauncher;
use baton_core::run::machine::{AskId, ClientId};

use super::events::{EventSender, LauncherEvent, LinkId, LoopEvent};
use super::log::log;
use crate::channel;

/// A peer that reads nothing for this long is given up on, so that it can't stall the loop.
const WRITE_TIMEOUT: Duration = Duration::from_secs(10);

pub fn listen(files: &RunFiles, events: &EventSender) -> Result<(), Failure> {
    accept(&files.launcher_socket(), events, launcher)?;
    accept(&files.agent_socket(), events, agent)?;
    accept(&files.control_socket(), events, client)
}

fn accept(
    path: &Path,
    events: &EventSender,
    serve: fn(&EventSender, UnixStream, BufReader<UnixStream>),
) -> Result<(), Failure> {
    let listener = baton_platform::socket::listen(path)
        .context(format_args!("could not listen on {}", path.display()))?;
    let events = events.clone();
    std::thread::spawn(move || {
        for stream in listener.incoming() {
            let events = events.clone();
            let served = stream.and_then(|stream| {
                stream.set_write_timeout(Some(WRITE_TIMEOUT))?;
                let reader = BufReader::new(stream.try_clone()?);
                std::thread::Builder::new().spawn(move || serve(&events, stream, reader))
            });
            if let Err(error) = served {
                log(format_args!("could not take a connection: {error}"));
                std::thread::sleep(Duration::from_millis(100));
            }
        }
    });
    Ok(())
}

fn client(events: &EventSender, stream: UnixStream, mut reader: BufReader<UnixStream>) {
    let client = ClientId(events.new_id());
    events.send(LoopEvent::Connected(client, stream));
    if let Ok(Some(request)) = channel::receive(&mut reader) {
        events.send(LoopEvent::Ordered(client, request));
        let _ = channel::receive_line(&mut reader);
    }
    events.send(LoopEvent::Disconnected(client));
}

fn agent(events: &EventSender, stream: UnixStream, mut reader: BufReader<UnixStream>) {
    match channel::receive(&mut reader) {
        Ok(Some(request)) => {
            let ask = AskId(events.new_id());
            events.send(LoopEvent::Asked(ask, request, stream));
            let _ = channel::receive_line(&mut reader);
            events.send(LoopEvent::HungUp(ask));
        }
        Ok(None) => {}
        Err(error) => {
            let failure = Failure::caused("the keeper could not read the request", &error);
            let _ = channel::send(stream, &Err::<(), _>(failure));
        }
    }
}

fn launcher(events: &EventSender, stream: UnixStream, mut reader: BufReader<UnixStream>) {
    let Ok(Some(FromLauncher::Attach { terminal_kind, running })) = channel::receive(&mut reader)
    else {
        return;
    };
    let link = LinkId(events.new_id());
    let send = |event| events.send(LoopEvent::Launcher(link, event));
    send(LauncherEvent::Attached { stream, terminal_kind, running });
    while let Ok(Some(message)) = channel::receive(&mut reader) {
        send(LauncherEvent::Said(message));
    }
    send(LauncherEvent::Gone);
}
