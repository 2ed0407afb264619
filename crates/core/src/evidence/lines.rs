//! Splitting a stream of bytes into lines, in bounded memory.

/// The longest line that is read; no test summary is longer. A longer line is dropped whole, since
/// a cut could split a secret.
const MAX_LINE_BYTES: usize = 16 << 10;

const DROPPED: &[u8] = b"[a very long line is left out]";

/// Ends a line at `\n`, at `\r\n`, and at the `\r` with which a progress bar redraws itself.
#[derive(Default)]
pub struct Lines {
    /// The start of a line whose end is still to come, up to one byte past the limit.
    open: Vec<u8>,
    after_return: bool,
}

impl Lines {
    pub fn feed(&mut self, bytes: &[u8], mut each: impl FnMut(&[u8])) {
        let mut start = 0;
        for end in memchr::memchr2_iter(b'\n', b'\r', bytes) {
            let piece = &bytes[start..end];
            if !self.open.is_empty() {
                self.hold(piece);
                self.finish(&mut each);
            } else if !(piece.is_empty() && self.after_return) {
                each(bounded(piece));
            }
            self.after_return = bytes[end] == b'\r';
            start = end + 1;
        }
        self.hold(&bytes[start..]);
    }

    pub fn finish(&mut self, mut each: impl FnMut(&[u8])) {
        if !self.open.is_empty() {
            each(bounded(&self.open));
            self.open.clear();
        }
    }

    fn hold(&mut self, piece: &[u8]) {
        let room = MAX_LINE_BYTES + 1 - self.open.len();
        self.open.extend(&piece[..piece.len().min(room)]);
    }
}

fn bounded(line: &[u8]) -> &[u8] {
    if line.len() > MAX_LINE_BYTES { DROPPED } else { line }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_endless_line_takes_no_more_room_than_a_long_one() {
        let (mut lines, mut seen) = (Lines::default(), Vec::new());
        for _ in 0..100 {
            lines.feed(&[b'x'; 10_000], |line| seen.push(line.to_vec()));
        }
        assert_eq!(lines.open.len(), MAX_LINE_BYTES + 1);
        lines.feed(b"\nnext\n", |line| seen.push(line.to_vec()));
        assert_eq!(seen, [DROPPED, b"next"]);
    }
}
