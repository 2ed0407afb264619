//! Telling without reading it that a large file is what it was.
//!
//! Every write moves a file's change time, and no program can set that time. So a hash stays true
//! for as long as the file's status does, provided that it was taken as [`settle`] says.

use std::fs::{File, Metadata};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use sha2::{Digest, Sha256};

/// A smaller file is read about as fast as its hash is looked up.
const SMALLEST: u64 = 64 << 10;
/// A smaller file is read faster than it is settled.
pub const SMALLEST_RECENT: u64 = 8 << 20;
/// A system has written a changed file to its disk by this time.
const RECENT: Duration = Duration::from_secs(60);
/// The longest that two writes can be apart and get the same time.
const TICK: Duration = Duration::from_millis(25);
/// The same, on a file system that keeps no fractions of a second.
const COARSE_TICK: Duration = Duration::from_secs(2);

pub struct LargeFile {
    /// Relative to the top of the working copy.
    pub path: PathBuf,
    pub full_path: PathBuf,
    status: Metadata,
}

impl LargeFile {
    /// `None` unless it is a regular file of some size.
    pub fn at(top: &Path, path: &Path) -> Option<Self> {
        let full_path = top.join(path);
        let status = full_path.symlink_metadata().ok()?;
        let is_large = status.is_file() && status.len() >= SMALLEST;
        is_large.then(|| Self { path: path.to_owned(), full_path, status })
    }

    pub fn status(&self) -> &Metadata {
        &self.status
    }

    pub fn bytes(&self) -> u64 {
        self.status.len()
    }

    pub fn is_worth_caching(&self) -> bool {
        self.bytes() >= SMALLEST_RECENT || !self.is_recent()
    }

    pub fn is_recent(&self) -> bool {
        let seconds = Duration::from_secs(self.status.ctime().try_into().unwrap_or(0));
        !(SystemTime::UNIX_EPOCH + seconds).elapsed().is_ok_and(|age| age > RECENT)
    }

    pub fn is_unchanged(&self) -> bool {
        self.full_path.symlink_metadata().is_ok_and(|now| fields(&now) == fields(&self.status))
    }

    /// Names this state of this file. `context` is whatever else decides its hash.
    pub fn key(&self, context: &[u8]) -> String {
        let mut key = Sha256::new();
        fields(&self.status).iter().for_each(|field| key.update(field.to_be_bytes()));
        key.update(self.full_path.as_os_str().as_encoded_bytes());
        hex::encode(key.chain_update([0]).chain_update(context).finalize())
    }

    fn tick(&self) -> Duration {
        if self.status.ctime_nsec() == 0 { COARSE_TICK } else { TICK }
    }
}

/// Sees to it that any write from now on changes the files' status. Call it before they are read.
/// Returns false if that failed.
pub fn settle<'f>(files: impl IntoIterator<Item = &'f LargeFile>) -> bool {
    let recent: Vec<_> = files.into_iter().filter(|file| file.is_recent()).collect();
    // A write through a memory map moves the times only if its page had been written to disk.
    let sync =
        |file: &&LargeFile| File::open(&file.full_path).and_then(|it| it.sync_data()).is_ok();
    let are_synced = recent.iter().all(sync);
    // Waiting needs no agreement between this machine's clock and a file server's.
    recent.iter().map(|file| file.tick()).max().into_iter().for_each(std::thread::sleep);
    are_synced
}

fn fields(status: &Metadata) -> [i128; 8] {
    [
        status.dev().into(),
        status.ino().into(),
        status.mode().into(),
        status.len().into(),
        status.mtime().into(),
        status.mtime_nsec().into(),
        status.ctime().into(),
        status.ctime_nsec().into(),
    ]
}
