//! A scripted model on loopback, which speaks Anthropic's and OpenAI's API and keeps every request.

pub mod reply;
pub mod request;
mod responses;
mod wire;

use std::collections::VecDeque;
use std::io;
use std::net::{Ipv4Addr, SocketAddr, TcpListener, TcpStream};
use std::sync::atomic::Ordering::SeqCst;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use serde_json::json;

use self::reply::{Kind, Reply, Responder, error, text};
use self::request::Request;
use crate::wait::{poll, wait_for};

/// A turn is answered by the first of these that has a reply: the queue whose marker is in the
/// conversation's first user message (else the main queue), the standing responder, [`Model::CLOSING`].
pub struct Model {
    address: SocketAddr,
    shared: Shared,
}

#[derive(Clone, Default)]
struct Shared(Arc<Mutex<State>>);

#[derive(Default)]
struct State {
    main: VecDeque<Reply>,
    routed: Vec<(String, VecDeque<Reply>)>,
    responder: Option<Responder>,
    requests: Vec<Request>,
    closed: bool,
}

impl Model {
    /// What the model says when its script has run out.
    pub const CLOSING: &str = "Nothing more to do.";
    /// What a compaction leaves of the conversation.
    pub const SUMMARY: &str = "The scripted summary of the conversation.";
    /// The usage that every message reports.
    pub const INPUT_TOKENS: u64 = wire::INPUT_TOKENS;
    pub const OUTPUT_TOKENS: u64 = wire::OUTPUT_TOKENS;

    pub fn start() -> Self {
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).expect("loopback is up");
        let address = listener.local_addr().expect("a listener has an address");
        let shared = Shared::default();
        let server = shared.clone();
        std::thread::spawn(move || {
            for stream in listener.incoming().flatten().take_while(|_| !server.state().closed) {
                let server = server.clone();
                // A client that is killed in mid-request is routine here.
                std::thread::spawn(move || drop(server.serve(&stream)));
            }
        });
        Self { address, shared }
    }

    /// For `ANTHROPIC_BASE_URL`.
    pub fn url(&self) -> String {
        format!("http://{}", self.address)
    }

    /// Appends to the main queue.
    pub fn script(&self, replies: impl IntoIterator<Item = Reply>) {
        self.shared.state().main.extend(replies);
    }

    /// Appends to the queue of the conversations whose first user message holds `marker`.
    pub fn script_for(&self, marker: &str, replies: impl IntoIterator<Item = Reply>) {
        let routed = &mut self.shared.state().routed;
        match routed.iter_mut().find(|(known, _)| known == marker) {
            Some((_, queue)) => queue.extend(replies),
            None => routed.push((marker.to_owned(), replies.into_iter().collect())),
        }
    }

    /// Answers every turn for which no reply is queued.
    pub fn respond(&self, responder: impl Fn(&Request) -> Reply + Send + Sync + 'static) {
        self.shared.state().responder = Some(Arc::new(responder));
    }

    /// Drops the queued replies and the responder, and keeps the requests.
    pub fn clear_script(&self) {
        let mut state = self.shared.state();
        (state.main, state.routed, state.responder) = Default::default();
    }

    /// How many queued replies nobody has asked for.
    pub fn unused(&self) -> usize {
        let state = self.shared.state();
        state.main.len() + state.routed.iter().map(|(_, queue)| queue.len()).sum::<usize>()
    }

    /// The agents' turns, oldest first.
    pub fn requests(&self) -> Vec<Request> {
        self.all_requests().into_iter().filter(Request::is_turn).collect()
    }

    /// Side requests too, and those in which Codex says that a call is still running.
    pub fn all_requests(&self) -> Vec<Request> {
        self.shared.state().requests.clone()
    }

    #[track_caller]
    pub fn last(&self) -> Request {
        self.requests().pop().expect("the model was sent a turn")
    }

    /// The first turn that holds `text`, once there is one.
    #[track_caller]
    pub fn wait_for_text(&self, text: &str) -> Request {
        self.wait_for(&format!("the model to be sent {text:?}"), |request| request.contains(text))
    }

    /// The first turn that matches, once there is one.
    #[track_caller]
    pub fn wait_for(&self, what: &str, matches: impl Fn(&Request) -> bool) -> Request {
        let mut seen = 0;
        wait_for(what, || {
            let fresh = self.all_requests().split_off(seen);
            seen += fresh.len();
            fresh.into_iter().find(|request| request.is_turn() && matches(request))
        })
    }
}

impl Drop for Model {
    fn drop(&mut self) {
        self.shared.state().closed = true;
        // Wakes the thread that accepts, so that it sees `closed`.
        let _ = TcpStream::connect(self.address);
    }
}

impl Shared {
    fn state(&self) -> MutexGuard<'_, State> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn serve(&self, stream: &TcpStream) -> io::Result<()> {
        stream.set_nodelay(true)?;
        let request = wire::receive(stream)?;
        if request.is_waiting() {
            self.state().requests.push(request.clone());
            return responses::send_waits(stream, &request);
        }
        let mut reply = self.state().answer(&request);
        loop {
            reply = match reply.0 {
                Kind::Message(blocks) if request.is_codex() => {
                    return responses::send_message(stream, &request, &blocks);
                }
                Kind::Message(blocks) => return wire::send_message(stream, &request, &blocks),
                Kind::Error { status, body, headers } => {
                    return wire::send_json(stream, status, &headers, &body);
                }
                Kind::Computed(decide) => decide(&request),
                Kind::Held(hold, then) => {
                    hold.reached.store(true, SeqCst);
                    let over = || hold.released.load(SeqCst) || self.state().closed;
                    poll(Duration::MAX, || over().then_some(()));
                    *then
                }
            };
        }
    }
}

impl State {
    fn answer(&mut self, request: &Request) -> Reply {
        self.requests.push(request.clone());
        match request.path.as_str() {
            _ if request.is_turn() => self.next_turn(request),
            "/v1/messages" if request.is_compaction() => {
                text(format!("<summary>{}</summary>", Model::SUMMARY))
            }
            "/v1/responses" if request.is_compaction() => text(Model::SUMMARY),
            "/v1/messages" | "/v1/responses" => text("A side answer."),
            "/v1/messages/count_tokens" => {
                Reply::http(200, json!({ "input_tokens": Model::INPUT_TOKENS }))
            }
            _ => error(404, "the scripted model has no such route"),
        }
    }

    fn next_turn(&mut self, request: &Request) -> Reply {
        let opening = request.first_user_text();
        let routed = self.routed.iter_mut().find(|(marker, _)| opening.contains(marker));
        let queued = routed.map_or(&mut self.main, |(_, queue)| queue).pop_front();
        let standing = || self.responder.clone().map(|decide| Reply(Kind::Computed(decide)));
        queued.or_else(standing).unwrap_or_else(|| text(Model::CLOSING))
    }
}
