//! Cutting a patch down to size while reading it, so that no file crowds out the others.

use std::io::{self, BufRead, Read};

const FILE_START: &str = "diff --git ";
const CUT_MARK: &str = "[the rest of this file's diff is left out]\n";

/// The fewest bytes that a file gets. Fewer would show only its header, so later files are dropped
/// instead.
const SMALLEST_SHARE: usize = 400;

/// One file's part of the patch.
#[derive(Default)]
struct Part {
    text: String,
    cut: bool,
}

impl Part {
    fn shorten(&mut self, share: usize) {
        if self.text.len() > share {
            let room = &self.text.as_bytes()[..share.saturating_sub(CUT_MARK.len())];
            self.text.truncate(room.iter().rposition(|&byte| byte == b'\n').map_or(0, |at| at + 1));
            if share >= CUT_MARK.len() {
                self.text.push_str(CUT_MARK);
            }
            self.text.shrink_to_fit();
            self.cut = true;
        }
    }
}

/// Reads at most `limit` bytes of the patch, in whole lines, and tells whether anything was left out.
pub fn bounded(patch: &mut dyn BufRead, limit: usize) -> io::Result<(String, bool)> {
    let mut parts: Vec<Part> = Vec::new();
    // What is kept of each part can only shrink as more of them come.
    let mut share = limit;
    // The room that the parts so far need at the very least.
    let mut reserved = 0;
    let mut kept = 0;
    let mut dropped = false;
    let mut line = Vec::new();
    while read_line(patch, &mut line, limit.saturating_add(FILE_START.len()))? {
        if line.starts_with(FILE_START.as_bytes()) {
            if let Some(last) = parts.last() {
                reserved +=
                    if last.cut { SMALLEST_SHARE } else { last.text.len().min(SMALLEST_SHARE) };
                kept += last.text.len();
            }
            if reserved > limit {
                dropped = true;
                break;
            }
            if kept / 2 > limit {
                share = share.min(fair_share(&parts, limit).max(SMALLEST_SHARE));
                parts.iter_mut().for_each(|part| part.shorten(share));
                kept = parts.iter().map(|part| part.text.len()).sum();
            }
            parts.push(Part::default());
        }
        if let Some(part) = parts.last_mut().filter(|part| !part.cut) {
            part.text.push_str(&String::from_utf8_lossy(&line));
            part.shorten(share);
        }
    }

    let share = fair_share(&parts, limit).max(SMALLEST_SHARE.min(limit));
    let mut text = String::new();
    for part in &mut parts {
        part.shorten(share);
        if text.len() + part.text.len() > limit {
            return Ok((text, true));
        }
        text.push_str(&part.text);
    }
    Ok((text, dropped || parts.iter().any(|part| part.cut)))
}

/// The most that any part may keep for all to fit. Short parts leave their spare room to the rest.
fn fair_share(parts: &[Part], limit: usize) -> usize {
    let mut lengths: Vec<_> = parts.iter().map(|part| part.text.len()).collect();
    lengths.sort_unstable();
    let mut room = limit;
    for (fitted, &length) in lengths.iter().enumerate() {
        let share = room / (lengths.len() - fitted);
        if length > share {
            return share;
        }
        room -= length;
    }
    limit
}

/// Reads the next line, or its first `limit` bytes. False at the end.
fn read_line(from: &mut dyn BufRead, line: &mut Vec<u8>, limit: usize) -> io::Result<bool> {
    line.clear();
    from.take(limit as u64).read_until(b'\n', line)?;
    if !line.ends_with(b"\n") {
        from.skip_until(b'\n')?;
    }
    Ok(!line.is_empty())
}
