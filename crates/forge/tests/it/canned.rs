//! A server on loopback with one fixed reply, for what no forge does: odd redirects, proxies, TLS.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::{SocketAddr, TcpListener, TcpStream};
use std::sync::mpsc::{Receiver, channel};

/// Gitea's answer for `ann/shop`, with only what the client reads.
pub const REPOSITORY: &str = r#"{"name": "shop", "owner": {"id": 1, "login": "ann"}}"#;

pub struct Canned {
    pub address: SocketAddr,
    heads: Receiver<String>,
}

impl Canned {
    /// `head` is the status, and any headers after it.
    pub fn replying(head: &str, body: &str) -> Self {
        let reply = reply(head, body);
        Self::serving(move |mut stream| answer(&mut stream, &reply))
    }

    /// `serve` returns the head of the request.
    pub fn serving(serve: impl Fn(TcpStream) -> String + Send + 'static) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let (address, (sender, heads)) = (listener.local_addr().unwrap(), channel());
        std::thread::spawn(move || {
            listener.incoming().flatten().try_for_each(|stream| sender.send(serve(stream)))
        });
        Self { address, heads }
    }

    pub fn url(&self) -> String {
        format!("http://{}", self.address)
    }

    /// The heads of the requests since the last call.
    pub fn requests(&self) -> Vec<String> {
        // Connections are served in turn, so this empty one marks the end.
        drop(TcpStream::connect(self.address).unwrap());
        self.heads.iter().take_while(|head| !head.is_empty()).collect()
    }
}

pub fn reply(head: &str, body: &str) -> String {
    format!("HTTP/1.1 {head}\r\ncontent-length: {}\r\n\r\n{body}", body.len())
}

pub fn answer(stream: &mut (impl Read + Write), reply: &str) -> String {
    let mut reader = BufReader::new(&mut *stream);
    let lines = reader.by_ref().lines().map_while(Result::ok);
    let head: Vec<String> = lines.take_while(|line| !line.is_empty()).collect();
    let length = head.iter().find_map(|line| line.strip_prefix("content-length: ")?.parse().ok());
    reader.read_exact(&mut vec![0; length.unwrap_or(0)]).unwrap();
    if !head.is_empty() {
        stream.write_all(reply.as_bytes()).unwrap();
    }
    head.join("\n")
}
