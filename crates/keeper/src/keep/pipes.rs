//! A headless launcher as a child process, whose standard streams are its engine's.

use std::io::{BufReader, Read, Write};
use std::process::{ChildStderr, Command, Stdio};
use std::sync::mpsc::{Sender, channel};
use std::thread;

use baton_core::failure::{Context, Failure};
use baton_core::text;

use super::arrivals::{Arrival, Post};
use super::log;
use super::site::Site;
use crate::launcher;

/// How much of the end of the engine's standard error can become a run's `reason`, in bytes.
const COMPLAINT_LIMIT: usize = 1_000;

pub struct Pipes {
    lines: Sender<String>,
}

impl Pipes {
    pub fn spawn(site: &Site, post: &Post) -> Result<Self, Failure> {
        let failed = "could not start a launcher";
        let (input, mut to_engine) = std::io::pipe().context(failed)?;
        let (from_engine, output) = std::io::pipe().context(failed)?;
        let argv = launcher::command(&site.programs.lk, &site.files, None);
        let mut child = Command::new(&argv[0])
            .args(&argv[1..])
            .stdin(input)
            .stdout(output)
            .stderr(Stdio::piped())
            .spawn()
            .context(failed)?;

        // The loop must not block on an engine that is itself waiting to be read.
        let (lines, unwritten) = channel::<String>();
        thread::spawn(move || {
            unwritten.into_iter().try_for_each(|line| to_engine.write_all((line + "\n").as_bytes()))
        });
        let errors = child.stderr.take();
        let complaint = thread::spawn(move || errors.map(tail).unwrap_or_default());
        let post = post.clone();
        thread::spawn(move || {
            let mut reader = BufReader::new(from_engine);
            loop {
                match crate::channel::receive_line(&mut reader) {
                    Ok(Some(line)) => post.send(Arrival::Line(line)),
                    Ok(None) => break,
                    // The rest of an overlong line is no JSON, and is passed over like any other.
                    Err(error) => log(format_args!("passed over a line of the engine: {error}")),
                }
            }
            let _ = child.wait();
            post.send(Arrival::Drained { complaint: complaint.join().unwrap_or_default() });
        });
        Ok(Self { lines })
    }

    /// An engine that has gone reads nothing more, and its end is reported.
    pub fn write(&self, line: String) {
        let _ = self.lines.send(line);
    }
}

/// Copies the engine's standard error to the keeper's log, and keeps its end.
fn tail(mut errors: ChildStderr) -> String {
    let (mut kept, mut chunk) = (Vec::new(), [0; 4096]);
    while let Ok(length @ 1..) = errors.read(&mut chunk) {
        let _ = std::io::stderr().write_all(&chunk[..length]);
        kept.extend(&chunk[..length]);
        kept.drain(..kept.len().saturating_sub(COMPLAINT_LIMIT));
    }
    text::gist(&String::from_utf8_lossy(&kept), COMPLAINT_LIMIT)
}
