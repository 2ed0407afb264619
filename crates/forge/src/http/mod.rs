//! JSON over HTTP with one forge's API. It alone holds the token, and decides where that goes.

mod pages;
mod reply;
mod transport;

use std::cell::{Cell, RefCell};
use std::collections::HashMap;
use std::fmt::Display;
use std::io::Read;
use std::time::{Duration, Instant};

use baton_core::forge::{ForgeKind, RepoName};
use baton_core::ids::CommitId;
use baton_core::launch::Environment;
use jiff::{SignedDuration, Timestamp};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde::Serialize;
use serde::de::DeserializeOwned;
use ureq::Body;
use ureq::http::{Method, Request, Response, Uri};

pub(crate) use self::reply::Reply;
use self::transport::Transport;
use crate::address::RemoteAddress;
use crate::error::{Error, Result};
use crate::token::Token;

const MAX_REDIRECTS: usize = 5;
const MAX_REPLY_BYTES: u64 = 32 << 20;
const MAX_CACHE_BYTES: usize = 32 << 20;
const MAX_MESSAGE_CHARS: usize = 500;
const GITHUB_WRITE_GAP: Duration = Duration::from_secs(1);

pub(crate) struct Client {
    transport: Transport,
    kind: ForgeKind,
    host: String,
    root: String,
    /// Where its web pages are.
    site: String,
    token: Token,
    /// Replies with an ETag, by path.
    cache: RefCell<HashMap<String, Reply>>,
    poll_interval: Cell<Option<Duration>>,
    clock_skew: Cell<SignedDuration>,
    last_write: Cell<Option<Instant>>,
}

/// What is sent to each URL of a chain of redirects.
struct Outgoing<'a> {
    method: Method,
    body: Option<Vec<u8>>,
    etag: Option<&'a str>,
    /// Only a download may be redirected to another origin, which gets no token.
    is_download: bool,
}

impl Outgoing<'_> {
    const GET: Self = Self { method: Method::GET, body: None, etag: None, is_download: false };
}

impl Client {
    pub fn new(address: &RemoteAddress, kind: ForgeKind, token: Token, env: &Environment) -> Self {
        Self {
            transport: Transport::new(env),
            kind,
            host: address.host.clone(),
            root: address.api_root(kind),
            site: address.site(),
            token,
            clock_skew: Cell::default(),
            cache: RefCell::default(),
            poll_interval: Cell::default(),
            last_write: Cell::default(),
        }
    }

    pub fn poll_interval(&self) -> Option<Duration> {
        self.poll_interval.get()
    }

    pub fn clock_skew(&self) -> SignedDuration {
        self.clock_skew.get()
    }

    pub fn commit_url(&self, repo: &RepoName, commit: &CommitId) -> String {
        format!("{}/{repo}/commit/{commit}", self.site)
    }

    /// `what` names the thing for an error, as in "issue 12 in ann/shop".
    pub fn get<T: DeserializeOwned>(&self, path: &str, what: &str) -> Result<T> {
        self.parse(&self.try_get(path)?, what)
    }

    /// A refusal is returned as a reply. A bad token, a rate limit and an outage are errors.
    pub fn try_get(&self, path: &str) -> Result<Reply> {
        let cached = self.cache.borrow().get(path).cloned();
        let etag = cached.as_ref().and_then(|cached| cached.header("etag"));
        let sent = Timestamp::now();
        let reply = self.read(self.follow(path, &Outgoing { etag, ..Outgoing::GET })?)?;
        if let Some(skew) = reply.clock_skew(sent, Timestamp::now()) {
            self.clock_skew.set(skew);
        }
        if let Some(cached) = cached.filter(|_| reply.status == 304) {
            return Ok(Reply { is_cached: true, ..cached });
        }
        if reply.status == 200 && reply.header("etag").is_some() {
            let mut cache = self.cache.borrow_mut();
            if cache.values().map(|reply| reply.body.len()).sum::<usize>() > MAX_CACHE_BYTES {
                cache.clear();
            }
            cache.insert(path.to_owned(), reply.clone());
        }
        Ok(reply)
    }

    /// A refusal is returned as a reply, for [`Self::accepted`].
    pub fn write(&self, method: Method, path: &str, body: &impl Serialize) -> Result<Reply> {
        let body = Some(serde_json::to_vec(body).expect("a request has only plain fields"));
        if let Some(last) = self.last_write.get().filter(|_| self.kind == ForgeKind::GitHub) {
            std::thread::sleep(GITHUB_WRITE_GAP.saturating_sub(last.elapsed()));
        }
        let response = self.follow(path, &Outgoing { method, body, ..Outgoing::GET });
        self.last_write.set(Some(Instant::now()));
        self.read(response?)
    }

    /// `action` is for an error, as in "comment on issue 12".
    pub fn accepted(&self, reply: &Reply, action: &str, what: &str) -> Result<()> {
        let host = self.host.clone();
        match reply.status {
            _ if reply.is_success() => Ok(()),
            404 | 410 => Err(Error::NotFound { host, what: what.to_owned() }),
            _ => Err(self.refused(action, reply.message())),
        }
    }

    pub fn refused(&self, action: &str, message: impl Display) -> Error {
        let (host, action) = (self.host.clone(), action.to_owned());
        Error::Refused { host, action, message: self.printable(message) }
    }

    pub fn parse<T: DeserializeOwned>(&self, reply: &Reply, what: &str) -> Result<T> {
        self.accepted(reply, &format!("show {what}"), what)?;
        serde_json::from_slice(&reply.body)
            .map_err(|error| self.unavailable(format!("its reply can't be read: {error}")))
    }

    /// The last `limit` bytes of a text of any length.
    pub fn download_tail(&self, path: &str, limit: usize) -> Option<String> {
        let response = self.follow(path, &Outgoing { is_download: true, ..Outgoing::GET }).ok()?;
        let mut reader = (response.status() == 200).then(|| response.into_body().into_reader())?;
        let mut tail = Vec::new();
        while reader.by_ref().take(64 * 1024).read_to_end(&mut tail).ok()? > 0 {
            tail.drain(..tail.len().saturating_sub(limit));
        }
        let cut_character = tail.iter().take_while(|byte| *byte & 0xc0 == 0x80).count();
        Some(String::from_utf8_lossy(&tail[cut_character..]).into_owned())
    }

    /// A redirected write has had no effect, so it is sent on as it is.
    fn follow(&self, path: &str, outgoing: &Outgoing<'_>) -> Result<Response<Body>> {
        let mut uri: Uri =
            format!("{}{path}", self.root).parse().map_err(|e| self.unavailable(e))?;
        let own = origin(&uri);
        let mut has_left = false;
        for _ in 0..=MAX_REDIRECTS {
            let response =
                self.exchange(&uri, outgoing, !has_left).map_err(|e| self.unavailable(e))?;
            // 303 alone means that the request has been acted on.
            let status = response.status().as_u16();
            if !(matches!(status, 301 | 302 | 307 | 308)
                || (status == 303 && outgoing.body.is_none()))
            {
                return Ok(response);
            }
            uri = location(&uri, &response)
                .ok_or_else(|| self.unavailable("a redirect has no URL"))?;
            has_left |= origin(&uri) != own;
            if has_left && !outgoing.is_download {
                let message = format!(
                    "it redirects to {}, which gets no token; if the forge has moved, change the remote's URL",
                    origin(&uri)
                );
                return Err(self.refused("answer", message));
            }
        }
        Err(self.unavailable("it redirects too often"))
    }

    fn exchange(
        &self,
        uri: &Uri,
        outgoing: &Outgoing<'_>,
        with_token: bool,
    ) -> std::result::Result<Response<Body>, ureq::Error> {
        let mut request = Request::builder().method(&outgoing.method).uri(uri);
        if with_token {
            let (scheme, accept) = match self.kind {
                ForgeKind::GitHub => ("Bearer", "application/vnd.github+json"),
                ForgeKind::Gitea => ("token", "application/json"),
            };
            let authorization = format!("{scheme} {}", self.token.secret);
            request = request.header("authorization", authorization).header("accept", accept);
        }
        if let Some(etag) = outgoing.etag {
            request = request.header("if-none-match", etag);
        }
        match &outgoing.body {
            Some(body) => self
                .transport
                .run(request.header("content-type", "application/json").body(&body[..])?),
            None => self.transport.run(request.body(())?),
        }
    }

    fn read(&self, response: Response<Body>) -> Result<Reply> {
        let (head, body) = response.into_parts();
        let body = body.into_with_config().limit(MAX_REPLY_BYTES).read_to_vec();
        let body = body.map_err(|error| self.unavailable(error))?;
        let reply =
            Reply { status: head.status.as_u16(), headers: head.headers, body, is_cached: false };
        if let Some(seconds) = reply.number("x-poll-interval") {
            self.poll_interval.set(Some(Duration::from_secs(seconds)));
        }
        if let Some(wait) = reply.rate_limit() {
            return Err(Error::RateLimited { host: self.host.clone(), wait });
        }
        match reply.status {
            401 => Err(self.token.rejected(&self.host)),
            408 | 500.. => Err(self.unavailable(format!("HTTP {}", reply.status))),
            _ => Ok(reply),
        }
    }

    fn unavailable(&self, cause: impl Display) -> Error {
        Error::Unavailable { host: self.host.clone(), cause: self.printable(cause) }
    }

    /// A server may repeat the token in what it says.
    fn printable(&self, text: impl Display) -> String {
        let text = text.to_string().replace(&self.token.secret, "[token]");
        text.replace(char::is_control, " ").chars().take(MAX_MESSAGE_CHARS).collect()
    }
}

/// The scheme, the host and the port.
fn origin(uri: &Uri) -> String {
    let (scheme, host) = (uri.scheme_str().unwrap_or_default(), uri.host().unwrap_or_default());
    let default_port = if scheme == "https" { 443 } else { 80 };
    let port = uri.port_u16().filter(|port| *port != default_port);
    let port = port.map(|port| format!(":{port}")).unwrap_or_default();
    format!("{scheme}://{host}{port}").to_ascii_lowercase()
}

fn location(from: &Uri, response: &Response<Body>) -> Option<Uri> {
    let location = response.headers().get("location")?.to_str().ok()?;
    let absolute = match location {
        _ if location.starts_with("//") => format!("{}:{location}", from.scheme_str()?),
        _ if location.starts_with('/') => origin(from) + location,
        _ => location.to_owned(),
    };
    absolute.parse().ok().filter(|uri: &Uri| uri.scheme().is_some())
}

/// For one segment of a path, or one value of a query.
pub(crate) fn encode(text: &str) -> impl Display {
    const RESERVED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'.');
    utf8_percent_encode(text, RESERVED)
}

pub(crate) fn repo_path(repo: &RepoName) -> String {
    format!("/repos/{}/{}", encode(&repo.owner), encode(&repo.name))
}
