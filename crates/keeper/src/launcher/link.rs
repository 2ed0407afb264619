//! Messages on a socket, for a process that waits on several things at once.

use std::io;
use std::marker::PhantomData;
use std::os::fd::{AsFd, BorrowedFd};
use std::os::unix::net::UnixStream;
use std::time::Instant;

use rustix::event::{PollFd, PollFlags, Timespec};
use rustix::io::Errno;
use rustix::net::RecvFlags;
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::channel;

pub enum Incoming<T> {
    Message(T),
    Nothing,
    /// The other side has gone, or says what this version can't read.
    Gone,
}

/// Receives `In` and sends `Out`, as [`channel`] writes them.
pub struct Link<In, Out> {
    stream: UnixStream,
    unread: Vec<u8>,
    types: PhantomData<fn(Out) -> In>,
}

impl<In: DeserializeOwned, Out: Serialize> Link<In, Out> {
    pub fn new(stream: UnixStream) -> Self {
        Self { stream, unread: Vec::new(), types: PhantomData }
    }

    /// Sends a message. A failure shows in [`Self::receive`], after the messages already sent to us.
    pub fn send(&self, message: &Out) {
        let _ = channel::send(&self.stream, message);
    }

    /// Takes the next message without blocking. Call it until it has none before waiting on the link.
    pub fn receive(&mut self) -> Incoming<In> {
        let mut chunk = [0; 16 << 10];
        loop {
            if let Some(end) = self.unread.iter().position(|&byte| byte == b'\n') {
                let line: Vec<u8> = self.unread.drain(..=end).collect();
                return serde_json::from_slice(&line).map_or(Incoming::Gone, Incoming::Message);
            }
            match rustix::net::recv(&self.stream, &mut chunk, RecvFlags::DONTWAIT) {
                Err(Errno::AGAIN) => return Incoming::Nothing,
                Ok((0, _)) | Err(_) => return Incoming::Gone,
                Ok((length, _)) => self.unread.extend(&chunk[..length]),
            }
        }
    }

    /// Waits for one message.
    pub fn receive_by(&mut self, deadline: Option<Instant>) -> io::Result<Incoming<In>> {
        loop {
            match self.receive() {
                Incoming::Nothing if deadline.is_none_or(|deadline| Instant::now() < deadline) => {
                    wait([readable(self.as_fd())], deadline)?;
                }
                incoming => return Ok(incoming),
            }
        }
    }
}

impl<In, Out> AsFd for Link<In, Out> {
    fn as_fd(&self) -> BorrowedFd<'_> {
        self.stream.as_fd()
    }
}

pub fn readable(fd: BorrowedFd<'_>) -> PollFd<'_> {
    PollFd::from_borrowed_fd(fd, PollFlags::IN)
}

/// Sleeps until one of `sources` is ready, a signal comes, or the deadline passes.
pub fn wait<'a>(
    sources: impl IntoIterator<Item = PollFd<'a>>,
    deadline: Option<Instant>,
) -> io::Result<()> {
    let left = deadline.map(|deadline| deadline.saturating_duration_since(Instant::now()));
    let timeout = left.and_then(|left| Timespec::try_from(left).ok());
    match rustix::event::poll(&mut Vec::from_iter(sources), timeout.as_ref()) {
        Ok(_) | Err(Errno::INTR) => Ok(()),
        Err(error) => Err(error.into()),
    }
}
