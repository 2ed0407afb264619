//! The threads that wait on the keeper's sockets and pipes. They decide nothing.

use std::io::BufReader;
use std::os::unix::net::UnixStream;
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::mpsc::{Receiver, SyncSender, sync_channel};
use std::time::Duration;

use baton_config::RunFiles;
use baton_core::failure::{Context, Failure};
use baton_core::launch::{FromLauncher, TerminalKind};
use baton_core::run::machine::{AskId, ClientId, Flushed, Input};
use baton_core::run::wire::Request;

use super::log;
use crate::{agent, channel, os};

/// How many arrivals may wait for the loop before their threads wait too.
const BACKLOG: usize = 64;
/// A peer that reads nothing for this long is given up on, so that it can't stall the loop.
const WRITE_TIMEOUT: Duration = Duration::from_secs(10);

/// One connection of a launcher.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct LinkId(u64);

pub enum Arrival {
    Connected(ClientId, UnixStream),
    Ordered(ClientId, Box<Request>),
    Disconnected(ClientId),
    Asked(AskId, agent::Request, UnixStream),
    HungUp(AskId),
    Launcher(LinkId, News),
    /// From a headless engine's standard output.
    Line(Vec<u8>),
    /// A headless launcher has exited, and all that its engine wrote has arrived.
    Drained {
        complaint: String,
    },
    /// What a thread has found out.
    Input(Box<Input>),
    Flushed(Result<Flushed, Failure>),
    Briefing(AskId, String),
}

pub enum News {
    Attached { stream: UnixStream, terminal_kind: TerminalKind, running: bool },
    Said(FromLauncher),
    Gone,
}

/// The sending end of the loop's queue, and the source of every id.
#[derive(Clone)]
pub struct Post {
    sender: SyncSender<Arrival>,
    last_id: Arc<AtomicU64>,
}

impl Post {
    pub fn open(files: &RunFiles) -> Result<(Self, Receiver<Arrival>), Failure> {
        let (sender, receiver) = sync_channel(BACKLOG);
        let post = Self { sender, last_id: Arc::default() };
        post.listen(&files.launcher_socket(), Self::launcher)?;
        post.listen(&files.agent_socket(), Self::agent)?;
        post.listen(&files.control_socket(), Self::client)?;
        Ok((post, receiver))
    }

    /// The loop only stops listening when the process is about to end.
    pub fn send(&self, arrival: Arrival) {
        let _ = self.sender.send(arrival);
    }

    pub fn input(&self, input: Input) {
        self.send(Arrival::Input(Box::new(input)));
    }

    pub fn new_id(&self) -> u64 {
        self.last_id.fetch_add(1, Ordering::Relaxed) + 1
    }

    fn listen(
        &self,
        path: &Path,
        serve: fn(&Self, UnixStream, BufReader<UnixStream>),
    ) -> Result<(), Failure> {
        let listener = os::socket::listen(path)
            .context(format_args!("could not listen on {}", path.display()))?;
        let post = self.clone();
        std::thread::spawn(move || {
            for stream in listener.incoming() {
                let post = post.clone();
                let served = stream.and_then(|stream| {
                    stream.set_write_timeout(Some(WRITE_TIMEOUT))?;
                    let reader = BufReader::new(stream.try_clone()?);
                    std::thread::Builder::new().spawn(move || serve(&post, stream, reader))
                });
                if let Err(error) = served {
                    log(format_args!("could not take a connection: {error}"));
                    std::thread::sleep(Duration::from_millis(100));
                }
            }
        });
        Ok(())
    }

    fn client(&self, stream: UnixStream, mut reader: BufReader<UnixStream>) {
        let client = ClientId(self.new_id());
        self.send(Arrival::Connected(client, stream));
        if let Ok(Some(request)) = channel::receive(&mut reader) {
            self.send(Arrival::Ordered(client, request));
            let _ = channel::receive_line(&mut reader);
        }
        self.send(Arrival::Disconnected(client));
    }

    fn agent(&self, stream: UnixStream, mut reader: BufReader<UnixStream>) {
        match channel::receive(&mut reader) {
            Ok(Some(request)) => {
                let ask = AskId(self.new_id());
                self.send(Arrival::Asked(ask, request, stream));
                let _ = channel::receive_line(&mut reader);
                self.send(Arrival::HungUp(ask));
            }
            Ok(None) => {}
            Err(error) => {
                let failure = Failure::caused("the keeper could not read the request", &error);
                let _ = channel::send(stream, &Err::<(), _>(failure));
            }
        }
    }

    fn launcher(&self, stream: UnixStream, mut reader: BufReader<UnixStream>) {
        let Ok(Some(FromLauncher::Attach { terminal_kind, running })) =
            channel::receive(&mut reader)
        else {
            return;
        };
        let link = LinkId(self.new_id());
        self.send(Arrival::Launcher(link, News::Attached { stream, terminal_kind, running }));
        while let Ok(Some(message)) = channel::receive(&mut reader) {
            self.send(Arrival::Launcher(link, News::Said(message)));
        }
        self.send(Arrival::Launcher(link, News::Gone));
    }
}
