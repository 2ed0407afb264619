//! A network between a client and its server that fails when it is told to.

use std::io::{Read, Write};
use std::net::{Shutdown, SocketAddr, TcpListener, TcpStream};
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::sync::{Arc, Mutex};
use std::thread;

use baton_testkit::Postgres;

#[derive(Clone, Copy)]
pub enum Fault {
    /// The server gets the statement, and the client a closed connection in place of the answer.
    DropReply,
    /// The connection stays open, and nothing more passes.
    Silence,
}

type Armed = Arc<Mutex<Option<(&'static str, Fault)>>>;

pub struct Proxy {
    address: SocketAddr,
    armed: Armed,
}

impl Proxy {
    pub fn to(postgres: &Postgres) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let proxy = Self { address: listener.local_addr().unwrap(), armed: Armed::default() };
        let (server, armed) = (postgres.address(), proxy.armed.clone());
        thread::spawn(move || {
            for client in listener.incoming().flatten() {
                if let Ok(server) = TcpStream::connect(server) {
                    relay(client, server, armed.clone());
                }
            }
        });
        proxy
    }

    pub fn url(&self) -> String {
        Postgres::url_at(self.address)
    }

    /// Strikes once, at the next statement that holds `words`.
    pub fn arm(&self, words: &'static str, fault: Fault) {
        *self.armed.lock().unwrap() = Some((words, fault));
    }

    pub fn has_triggered(&self) -> bool {
        self.armed.lock().unwrap().is_none()
    }
}

fn relay(client: TcpStream, server: TcpStream, armed: Armed) {
    let dropping = Arc::new(AtomicBool::new(false));
    let (dropped, mut silent) = (dropping.clone(), false);
    pump(&client, &server, move |bytes| {
        let text = String::from_utf8_lossy(bytes);
        match armed.lock().unwrap().take_if(|(words, _)| text.contains(*words)) {
            Some((_, Fault::DropReply)) => dropping.store(true, SeqCst),
            Some((_, Fault::Silence)) => silent = true,
            None => (),
        }
        Some(!silent)
    });
    // The server sends its answer in one piece, after the commit.
    pump(&server, &client, move |_| (!dropped.load(SeqCst)).then_some(true));
}

/// `passes` says whether bytes go on, or with `None` that the connection ends.
fn pump(
    from: &TcpStream,
    to: &TcpStream,
    mut passes: impl FnMut(&[u8]) -> Option<bool> + Send + 'static,
) {
    let (mut from, mut to) = (from.try_clone().unwrap(), to.try_clone().unwrap());
    thread::spawn(move || {
        let mut buffer = vec![0; 1 << 16];
        while let Ok(length @ 1..) = from.read(&mut buffer) {
            let Some(passes) = passes(&buffer[..length]) else { break };
            if passes && to.write_all(&buffer[..length]).is_err() {
                break;
            }
        }
        let _ = to.shutdown(Shutdown::Both);
    });
}
