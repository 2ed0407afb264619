//! Reading a command's output as it comes, to keep its test counts and its tail.

use std::borrow::Cow;

use super::lines::Lines;
use super::runners::{Runners, Totals};
use super::{Secrets, TestCounts, TestFormat};
use crate::text::visible;

pub const MAX_TAIL_BYTES: usize = 4 << 10;

/// How much is searched for secrets, so that one which begins before the tail is found whole.
const CONTEXT_BYTES: usize = 64 << 10;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stream {
    Stdout,
    Stderr,
}

/// Takes any amount of output, in chunks cut anywhere, in bounded memory.
#[derive(Default)]
pub struct Transcript {
    streams: [(Lines, Runners); 2],
    collected: Collected,
}

#[derive(Default)]
struct Collected {
    totals: Totals,
    /// The latest lines of both streams, not yet masked.
    recent: String,
}

impl Transcript {
    pub fn feed(&mut self, stream: Stream, bytes: &[u8]) {
        let (lines, runners) = &mut self.streams[stream as usize];
        lines.feed(bytes, |line| self.collected.take(runners, line));
    }

    /// The test counts and the tail. With a `format`, only that runner's summaries count, and
    /// their absence reads as zero tests.
    pub fn finish(
        mut self,
        format: Option<TestFormat>,
        secrets: &Secrets,
    ) -> (Option<TestCounts>, String) {
        for (mut lines, mut runners) in self.streams {
            lines.finish(|line| self.collected.take(&mut runners, line));
            runners.finish(&mut self.collected.totals);
        }
        let recent = self.collected.recent.trim_end();
        let masked = secrets.mask_from(recent, tail_start(recent));
        let shown = visible(&masked);
        (self.collected.totals.sum(format), shown[tail_start(&shown)..].to_owned())
    }
}

/// Whether it is one of the lines that `go test -v` prints for each test, which bury its failures.
pub fn is_go_progress(line: &[u8]) -> bool {
    let starts = ["=== RUN ", "=== PAUSE ", "=== CONT ", "=== NAME ", "--- PASS: "];
    starts.iter().any(|start| line.trim_ascii_start().starts_with(start.as_bytes()))
}

/// Where the last [`MAX_TAIL_BYTES`] begin: at a line's start, unless one line fills them.
fn tail_start(text: &str) -> usize {
    match text.ceil_char_boundary(text.len().saturating_sub(MAX_TAIL_BYTES)) {
        0 => 0,
        start => text[start..].find('\n').map_or(start, |end| start + end + 1),
    }
}

impl Collected {
    fn take(&mut self, runners: &mut Runners, line: &[u8]) {
        // The strict check is many times faster than the lossy one.
        let mut line =
            str::from_utf8(line).map_or_else(|_| String::from_utf8_lossy(line), Cow::from);
        if line.contains('\u{1b}') {
            line = anstream::adapter::strip_str(&line).collect::<String>().into();
        }
        runners.read(line.trim_end(), &mut self.totals);
        if is_go_progress(line.as_bytes()) {
            return;
        }
        self.recent.push_str(&line);
        self.recent.push('\n');
        if self.recent.len() > 2 * CONTEXT_BYTES {
            self.recent.drain(..self.recent.floor_char_boundary(self.recent.len() - CONTEXT_BYTES));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::launch::Environment;

    fn tail(output: &[u8], chunk: usize) -> String {
        let mut env = Environment::default();
        env.set("DB_PASSWORD", "correct horse battery");
        let mut transcript = Transcript::default();
        output.chunks(chunk).for_each(|bytes| transcript.feed(Stream::Stdout, bytes));
        transcript.finish(None, &Secrets::of(&env)).1
    }

    #[test]
    fn the_tail_is_plain_text_wherever_the_chunks_are_cut() {
        let output = "\x1b[1mé\x1b[0m\r\n\n1%\r2%\r\ncorrect \x1b[31mhorse battery\n\x07 end";
        for chunk in 1..output.len() {
            assert_eq!(tail(output.as_bytes(), chunk), "é\n\n1%\n2%\n[masked]\n\\u{7} end");
        }
    }

    #[test]
    fn a_secret_across_the_edge_of_the_tail_does_not_show() {
        for inside in 1..21 {
            let output = format!("correct horse battery{}", ".".repeat(MAX_TAIL_BYTES - inside));
            let tail = tail(output.as_bytes(), 1000);
            assert!("[masked]".ends_with(tail.trim_end_matches('.')), "{tail}");
            assert!(tail.len() <= MAX_TAIL_BYTES);
        }
    }

    #[test]
    fn a_key_that_begins_before_the_tail_does_not_show() {
        let [begin, end] = ["BEGIN", "END"].map(|edge| format!("-----{edge} PRIVATE KEY-----\n"));
        let noise = "noise\n".repeat(30_000);
        let output = format!("{noise}{begin}{}{end}done", "QUJD\n".repeat(2000));
        assert_eq!(tail(output.as_bytes(), 4096), "[masked]\ndone");
    }

    #[test]
    fn one_stream_does_not_break_the_lines_of_the_other() {
        let mut transcript = Transcript::default();
        transcript.feed(Stream::Stdout, b"3 pas");
        transcript.feed(Stream::Stderr, b"warning \xff\n");
        transcript.feed(Stream::Stdout, b"sed in 0.10s");
        let (tests, tail) = transcript.finish(None, &Secrets::default());
        assert_eq!(tests.map(|tests| tests.passed), Some(3));
        assert_eq!(tail, "warning \u{fffd}\n3 passed in 0.10s");
    }
}
