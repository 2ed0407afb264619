//! Finding the large files that are as new as the index.
//!
//! Git can't trust their times, so it reads them at every comparison until something rewrites the
//! index. That is how a checkout or `git add` leaves the last large file that it handles.

use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::Path;

use crate::large_file::SMALLEST_RECENT;

/// The time of the index at `path` in seconds, if it seems to have such a file. A wrong answer
/// costs only time, so this looks for an entry's fields without following the file's structure.
pub fn index_time_if_any(path: &Path) -> Option<i64> {
    let written = path.metadata().ok()?.mtime();
    let is_racy_and_large = |fields: &[u8]| {
        let field = |at: usize| u32::from_be_bytes(std::array::from_fn(|n| fields[at + n]));
        // From the time of modification on, an entry has its mode at 16 and its size at 28.
        fields[18] == 0x81
            && matches!(field(16), 0o100_644 | 0o100_755)
            && i64::from(field(0)) >= written
            && u64::from(field(28)) >= SMALLEST_RECENT
    };
    fs::read(path).ok()?.windows(32).any(is_racy_and_large).then_some(written)
}

pub fn is_one(file: &Path, index_time: i64) -> bool {
    file.symlink_metadata()
        .is_ok_and(|it| it.is_file() && it.len() >= SMALLEST_RECENT && it.mtime() >= index_time)
}
