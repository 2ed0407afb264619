//! Moving a command's output into a transcript, and on to this process's own streams.

use std::io::{self, PipeReader};
use std::os::fd::BorrowedFd;
use std::time::{Duration, Instant};

use baton_core::evidence::{Stream, Transcript, is_go_progress};
use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::io::{Errno, ioctl_fionread, retry_on_intr};

/// How long output may go on after the command has exited, as from a `tee` that it started.
const GRACE: Duration = Duration::from_millis(250);

/// How long the start of a line that is held back may get, in bytes.
const MAX_HELD: usize = 4 << 10;

struct Source {
    stream: Stream,
    pipe: PipeReader,
    /// Where the output is passed on, or `None` once that is closed. The command runs on, so that
    /// its result is whole.
    echo: Option<BorrowedFd<'static>>,
    /// The unfinished line, where Go's progress lines are left out of the echo.
    partial_line: Option<Vec<u8>>,
}

struct OutputReader {
    sources: Vec<Source>,
    transcript: Transcript,
    buffer: Vec<u8>,
}

/// Reads until both pipes close, or until shortly after `exited` does.
pub fn read(
    [stdout, stderr]: [PipeReader; 2],
    exited: &PipeReader,
    echo: bool,
    hides_progress: bool,
) -> io::Result<Transcript> {
    let source = |stream, pipe, to, partial_line| Source {
        stream,
        pipe,
        echo: echo.then_some(to),
        partial_line,
    };
    let sources = vec![
        source(Stream::Stdout, stdout, rustix::stdio::stdout(), hides_progress.then(Vec::new)),
        source(Stream::Stderr, stderr, rustix::stdio::stderr(), None),
    ];
    let mut reader =
        OutputReader { sources, transcript: Transcript::default(), buffer: vec![0; 1 << 16] };
    while !reader.sources.is_empty() && !reader.step(Some(exited), None)? {}

    // All that the command itself wrote is read, however long the echo takes.
    for at in (0..reader.sources.len()).rev() {
        let mut unread = ioctl_fionread(&reader.sources[at].pipe)?;
        while unread > 0 {
            unread = unread.saturating_sub(reader.read(at)? as u64);
        }
    }
    let deadline = Instant::now() + GRACE;
    while !reader.sources.is_empty()
        && let Some(left) = deadline.checked_duration_since(Instant::now())
    {
        reader.step(None, left.try_into().ok())?;
    }
    Ok(reader.transcript)
}

impl OutputReader {
    /// Waits, and reads once from each pipe that is ready. True if `also` is ready.
    fn step(&mut self, also: Option<&PipeReader>, timeout: Option<Timespec>) -> io::Result<bool> {
        let pipes = self.sources.iter().map(|source| &source.pipe).chain(also);
        let mut polled: Vec<_> = pipes.map(|pipe| PollFd::new(pipe, PollFlags::IN)).collect();
        retry_on_intr(|| poll(&mut polled, timeout.as_ref()))?;
        let mut ready: Vec<_> = polled.iter().map(|pipe| !pipe.revents().is_empty()).collect();
        let also_ready = also.is_some() && ready.pop() == Some(true);
        let mut at = 0;
        for ready in ready {
            if ready && self.read(at)? == 0 {
                self.sources.remove(at);
            } else {
                at += 1;
            }
        }
        Ok(also_ready)
    }

    fn read(&mut self, at: usize) -> io::Result<usize> {
        let source = &mut self.sources[at];
        let length = retry_on_intr(|| rustix::io::read(&source.pipe, &mut self.buffer[..]))?;
        let bytes = &self.buffer[..length];
        let shown = source.partial_line.as_mut().map(|partial| without_progress(partial, bytes));
        source.echo =
            source.echo.filter(|&to| write_all(to, shown.as_deref().unwrap_or(bytes)).is_ok());
        self.transcript.feed(source.stream, bytes);
        Ok(length)
    }
}

/// Holds back only a line's start that may yet turn out to be a progress line.
fn without_progress(partial: &mut Vec<u8>, bytes: &[u8]) -> Vec<u8> {
    let text = [&std::mem::take(partial), bytes].concat();
    let mut shown = Vec::new();
    for line in text.split_inclusive(|byte| *byte == b'\n') {
        let may_be_progress = matches!(line.trim_ascii_start().first(), None | Some(b'=' | b'-'));
        if !line.ends_with(b"\n") && may_be_progress && !bytes.is_empty() && line.len() < MAX_HELD {
            *partial = line.to_vec();
        } else if !is_go_progress(line) {
            shown.extend(line);
        }
    }
    shown
}

/// Writes without buffering, and waits on a stream that a parent such as node has made non-blocking.
fn write_all(to: BorrowedFd, mut bytes: &[u8]) -> Result<(), Errno> {
    while !bytes.is_empty() {
        match retry_on_intr(|| rustix::io::write(to, bytes)) {
            Err(Errno::AGAIN) => {
                retry_on_intr(|| poll(&mut [PollFd::new(&to, PollFlags::OUT)], None))?;
            }
            written => bytes = &bytes[written?..],
        }
    }
    Ok(())
}
