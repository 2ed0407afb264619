//! Accepts the stand-in's connections, and sorts them into the API, git and logs.

use std::io;
use std::net::{Ipv4Addr, SocketAddr, TcpListener, TcpStream};
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use base64::prelude::{BASE64_STANDARD, Engine};

use super::api::Api;
use super::fault::Fault;
use super::git::send_cgi;
use super::wire::{self, Request};
use crate::wait::poll;

#[derive(Default)]
pub(super) struct Server {
    api: Mutex<Api>,
    pub is_closed: AtomicBool,
}

type Handler = fn(&Server, &TcpStream, &Request) -> io::Result<()>;

impl Server {
    pub fn api(&self) -> MutexGuard<'_, Api> {
        self.api.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn listen(self: &Arc<Self>, handler: Handler) -> SocketAddr {
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).expect("loopback is up");
        let address = listener.local_addr().expect("a listener has an address");
        let server = Arc::clone(self);
        std::thread::spawn(move || {
            for stream in
                listener.incoming().flatten().take_while(|_| !server.is_closed.load(SeqCst))
            {
                let server = Arc::clone(&server);
                // Tests kill clients in mid-request, so an error here fails nothing.
                std::thread::spawn(move || handler(&server, &stream, &Request::receive(&stream)?));
            }
        });
        address
    }

    pub fn serve_forge(&self, stream: &TcpStream, request: &Request) -> io::Result<()> {
        let git_service = ["/info/refs", "/git-upload-pack", "/git-receive-pack"]
            .into_iter()
            .find(|service| request.path().ends_with(service));
        if let Some(service) = git_service {
            return self.serve_git(stream, request, service);
        }
        let (reply, fault) = self.api().serve(request);
        match fault {
            Some(Fault::DropReply) => return Ok(()),
            Some(Fault::HoldReply(held)) => {
                held.is_reached.store(true, SeqCst);
                let is_over = || held.is_released.load(SeqCst) || self.is_closed.load(SeqCst);
                poll(Duration::MAX, || is_over().then_some(()));
            }
            _ => {}
        }
        reply.send(stream)
    }

    pub fn serve_log(&self, stream: &TcpStream, request: &Request) -> io::Result<()> {
        let mut api = self.api();
        let job = request.path().strip_prefix("/logs/").and_then(|job| job.parse().ok());
        let log = job.and_then(|job| api.data.logs.get(&job)).cloned();
        let status = if log.is_some() { 200 } else { 404 };
        api.record(request, status);
        drop(api);
        wire::send(stream, status, "", log.unwrap_or_default().as_bytes())
    }

    fn serve_git(&self, stream: &TcpStream, request: &Request, service: &str) -> io::Result<()> {
        let (repo, pusher) = match self.authorize_git(request) {
            Ok(allowed) => allowed,
            Err(status) => {
                return wire::send(
                    stream,
                    status,
                    "www-authenticate: Basic realm=\"GitHub\"\r\n",
                    b"",
                );
            }
        };
        let git = self.api().data.repos[repo].git.clone();
        let output = git.http_backend(request, service)?;
        if service == "/git-receive-pack" {
            self.api().data.record_pushes(repo, &pusher);
        }
        send_cgi(stream, &output)
    }

    /// Anybody may fetch. A push needs a writer's token as its password. Returns the repository,
    /// and who pushes.
    fn authorize_git(&self, request: &Request) -> Result<(usize, String), u16> {
        let data = &self.api().data;
        let mut segments = request.path().split('/').skip(1);
        let named = segments.next().zip(segments.next());
        let repo =
            named.and_then(|(owner, name)| data.find_repo(owner, name.trim_end_matches(".git")));
        let repo = repo.ok_or(404_u16)?;
        let user = password(request).and_then(|token| data.users.get(&token));
        if request.target.ends_with("git-receive-pack")
            && !data.repos[repo].can_push(user.ok_or(401_u16)?)
        {
            return Err(403);
        }
        Ok((repo, user.cloned().unwrap_or_default()))
    }
}

fn password(request: &Request) -> Option<String> {
    let encoded = request.header("authorization")?.strip_prefix("Basic ")?;
    let credentials = String::from_utf8(BASE64_STANDARD.decode(encoded).ok()?).ok()?;
    Some(credentials.split_once(':')?.1.to_owned())
}
