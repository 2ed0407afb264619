//! Typed messages over a stream, one JSON value a line.

use std::io::{self, BufRead, Read, Write};

use serde::Serialize;
use serde::de::DeserializeOwned;

/// The longest message, in bytes. A tool call carries a whole file.
pub const LIMIT: u64 = 64 << 20;

pub fn send(mut stream: impl Write, message: &impl Serialize) -> io::Result<()> {
    let mut line = serde_json::to_vec(message)?;
    line.push(b'\n');
    stream.write_all(&line)
}

/// The next line, or `None` once the other side has gone. Half a line is no message.
pub fn receive_line(stream: &mut impl BufRead) -> io::Result<Option<Vec<u8>>> {
    let mut line = Vec::new();
    if stream.take(LIMIT).read_until(b'\n', &mut line)? as u64 == LIMIT {
        return Err(io::Error::other(format!("a message is over {} MiB", LIMIT >> 20)));
    }
    Ok(line.ends_with(b"\n").then_some(line))
}

pub fn receive<T: DeserializeOwned>(stream: &mut impl BufRead) -> io::Result<Option<T>> {
    Ok(receive_line(stream)?.map(|line| serde_json::from_slice(&line)).transpose()?)
}
