//! HTTP for the stand-in: one request for each connection.

use std::collections::BTreeMap;
use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::TcpStream;

use percent_encoding::percent_decode_str;
use serde_json::{Value, json};

pub(super) struct Request {
    pub method: String,
    /// The path and the query, as sent.
    pub target: String,
    /// By their names in lower case.
    pub headers: BTreeMap<String, String>,
    pub body: Vec<u8>,
}

impl Request {
    pub fn receive(stream: &TcpStream) -> io::Result<Self> {
        let mut reader = BufReader::new(stream);
        let first = read_line(&mut reader)?;
        let mut words = first.split(' ').map(str::to_owned);
        let (method, target) = words.next().zip(words.next()).ok_or(io::ErrorKind::InvalidData)?;
        let mut request = Self { method, target, headers: BTreeMap::new(), body: Vec::new() };
        while let Some((name, value)) = read_line(&mut reader)?.split_once(':') {
            request.headers.insert(name.to_ascii_lowercase(), value.trim().to_owned());
        }
        if request.header("transfer-encoding") == Some("chunked") {
            request.body = read_chunks(&mut reader)?;
        } else if let Some(length) = request.header("content-length") {
            request.body = vec![0; length.parse().map_err(io::Error::other)?];
            reader.read_exact(&mut request.body)?;
        }
        Ok(request)
    }

    pub fn header(&self, name: &str) -> Option<&str> {
        self.headers.get(name).map(String::as_str)
    }

    pub fn path(&self) -> &str {
        self.target.split_once('?').map_or(&self.target, |(path, _)| path)
    }

    pub fn raw_query(&self) -> &str {
        self.target.split_once('?').map_or("", |(_, query)| query)
    }

    pub fn query(&self) -> BTreeMap<String, String> {
        let pairs = self.raw_query().split_terminator('&');
        let pairs = pairs.map(|pair| pair.split_once('=').unwrap_or((pair, "")));
        pairs.map(|(name, value)| (decode(name), decode(&value.replace('+', " ")))).collect()
    }
}

pub(super) fn decode(text: &str) -> String {
    percent_decode_str(text).decode_utf8_lossy().into_owned()
}

fn read_line(reader: &mut impl BufRead) -> io::Result<String> {
    reader.lines().next().ok_or(io::ErrorKind::UnexpectedEof)?
}

fn read_chunks(reader: &mut impl BufRead) -> io::Result<Vec<u8>> {
    let mut body = Vec::new();
    loop {
        let size = u64::from_str_radix(&read_line(reader)?, 16).map_err(io::Error::other)?;
        reader.take(size).read_to_end(&mut body)?;
        read_line(reader)?;
        if size == 0 {
            return Ok(body);
        }
    }
}

/// A reply of the API. A null body stands for none.
#[derive(Debug)]
pub(super) struct Reply {
    pub status: u16,
    pub headers: Vec<(&'static str, String)>,
    pub body: Value,
}

impl Reply {
    pub fn new(status: u16, body: Value) -> Self {
        Self { status, headers: Vec::new(), body }
    }

    pub fn error(status: u16, message: &str) -> Self {
        Self::new(status, json!({ "message": message }))
    }

    pub fn not_found() -> Self {
        Self::error(404, "Not Found")
    }

    pub fn invalid(error: Value) -> Self {
        Self::new(422, json!({ "message": "Validation Failed", "errors": [error] }))
    }

    pub fn with(mut self, name: &'static str, value: impl ToString) -> Self {
        self.headers.push((name, value.to_string()));
        self
    }

    pub fn send(&self, stream: &TcpStream) -> io::Result<()> {
        let mut head = "content-type: application/json; charset=utf-8\r\n".to_owned();
        head.extend(self.headers.iter().map(|(name, value)| format!("{name}: {value}\r\n")));
        let body = if self.body.is_null() { String::new() } else { self.body.to_string() };
        send(stream, self.status, &head, body.as_bytes())
    }
}

/// Each line of `head` ends with CRLF.
pub(super) fn send(mut stream: &TcpStream, status: u16, head: &str, body: &[u8]) -> io::Result<()> {
    let framing = format!("content-length: {}\r\nconnection: close\r\n", body.len());
    let head = format!("HTTP/1.1 {status} Stand-in\r\n{head}{framing}\r\n");
    stream.write_all(&[head.as_bytes(), body].concat())
}
