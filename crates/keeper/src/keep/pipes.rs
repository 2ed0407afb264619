//! A headless launcher, whose standard streams are its engine's.

use std::io::{self, BufReader, PipeReader, PipeWriter, Read, Write};
use std::process::{ChildStderr, Command, Stdio};
use std::sync::mpsc::{Sender, channel};
use std::thread::{self, JoinHandle};

use baton_core::failure::{Context, Failure};
use baton_core::text;

use super::context::RunContext;
use super::events::{EventSender, LoopEvent};
use super::log::log;
use crate::launcher;

/// How much of the end of the engine's standard error can become a run's `reason`, in bytes.
const STDERR_LIMIT: usize = 1_000;

/// Starts a launcher on this input and output. The thread ends with it, and gives the end of its
/// standard error.
pub type StartLauncher =
    Box<dyn Fn(&RunContext, PipeReader, PipeWriter) -> io::Result<JoinHandle<String>> + Send>;

pub struct Pipes {
    lines: Sender<String>,
}

impl Pipes {
    pub fn open(
        start: &StartLauncher,
        context: &RunContext,
        events: &EventSender,
    ) -> Result<Self, Failure> {
        let failed = "could not start a launcher";
        let (input, mut to_engine) = io::pipe().context(failed)?;
        let (from_engine, output) = io::pipe().context(failed)?;
        let launcher = start(context, input, output).context(failed)?;

        // The loop must not block on an engine that is itself waiting to be read.
        let (lines, unwritten) = channel::<String>();
        thread::spawn(move || {
            unwritten.into_iter().try_for_each(|line| to_engine.write_all((line + "\n").as_bytes()))
        });
        let events = events.clone();
        thread::spawn(move || {
            let mut reader = BufReader::new(from_engine);
            loop {
                match crate::channel::receive_line(&mut reader) {
                    Ok(Some(line)) => events.send(LoopEvent::Line(line)),
                    Ok(None) => break,
                    // The rest of an overlong line is no JSON, and is passed over like any other.
                    Err(error) => log(format_args!("passed over a line of the engine: {error}")),
                }
            }
            events.send(LoopEvent::Drained { stderr: launcher.join().unwrap_or_default() });
        });
        Ok(Self { lines })
    }

    /// An engine that has gone reads nothing more, and its end is reported.
    pub fn write(&self, line: String) {
        let _ = self.lines.send(line);
    }
}

/// The [`StartLauncher`] that runs `lk` as a child.
pub fn spawn_launcher(
    context: &RunContext,
    input: PipeReader,
    output: PipeWriter,
) -> io::Result<JoinHandle<String>> {
    let argv = launcher::command(&context.programs.lk, &context.files, None);
    let mut command = Command::new(&argv[0]);
    let mut child =
        command.args(&argv[1..]).stdin(input).stdout(output).stderr(Stdio::piped()).spawn()?;
    Ok(thread::spawn(move || {
        let stderr = child.stderr.take().map(tail).unwrap_or_default();
        let _ = child.wait();
        stderr
    }))
}

/// Copies the engine's standard error to the keeper's log, and keeps its end.
fn tail(mut errors: ChildStderr) -> String {
    let (mut kept, mut chunk) = (Vec::new(), [0; 4096]);
    while let Ok(length @ 1..) = errors.read(&mut chunk) {
        let _ = io::stderr().write_all(&chunk[..length]);
        kept.extend(&chunk[..length]);
        kept.drain(..kept.len().saturating_sub(STDERR_LIMIT));
    }
    text::gist(&String::from_utf8_lossy(&kept), STDERR_LIMIT)
}
