//! The envelope of a stored event, and the hash chain that joins a stream's events.
//!
//! A store keeps and returns records as they are. They are verified here.

use std::fmt;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use sha2::{Digest as _, Sha256};

use crate::ids::StreamId;

/// A SHA-256 value.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Digest(#[serde(with = "hex")] pub [u8; 32]);

impl Digest {
    pub fn of(bytes: impl AsRef<[u8]>) -> Self {
        Self(Sha256::digest(bytes).into())
    }
}

impl fmt::Display for Digest {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&hex::encode(self.0))
    }
}

/// The end of a stream: how many events it has, and the hash of the last.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Head {
    pub position: u64,
    pub hash: Digest,
}

/// An event on its way into a stream.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Draft {
    pub version: u32,
    pub body: String,
}

/// One stored event. Positions start at 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Record<'a> {
    pub position: u64,
    pub time: Timestamp,
    pub version: u32,
    /// A JSON object with a `type`. The hash covers exactly these bytes.
    pub body: &'a str,
    pub previous: Digest,
    pub hash: Digest,
}

impl<'a> Record<'a> {
    /// The record that puts `draft` after `head`.
    pub fn after(stream: StreamId, head: Head, time: Timestamp, draft: &'a Draft) -> Self {
        let unsealed = Self {
            position: head.position + 1,
            time,
            version: draft.version,
            body: &draft.body,
            previous: head.hash,
            hash: Digest::default(),
        };
        Self { hash: unsealed.digest(stream), ..unsealed }
    }

    pub fn head(&self) -> Head {
        Head { position: self.position, hash: self.hash }
    }

    /// Hashes the record. Only the last field varies in length, so no two records give the same input.
    fn digest(&self, stream: StreamId) -> Digest {
        let hash = Sha256::new()
            .chain_update(self.previous.0)
            .chain_update(stream.0.as_bytes())
            .chain_update(self.position.to_be_bytes())
            .chain_update(self.time.as_millisecond().to_be_bytes())
            .chain_update(self.version.to_be_bytes())
            .chain_update(self.body);
        Digest(hash.finalize().into())
    }
}

/// The first place at which a stream fails verification.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, thiserror::Error)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum Break {
    #[error("event {position} is missing")]
    Missing { position: u64 },
    #[error("event {position} was changed or moved")]
    Changed { position: u64 },
    #[error("the stream ends at event {position}, which is not its recorded end")]
    WrongEnd { position: u64 },
}

/// Follows a stream's records in order.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Chain {
    stream: StreamId,
    head: Head,
}

impl Chain {
    pub fn new(stream: StreamId) -> Self {
        Self { stream, head: Head::default() }
    }

    /// Goes on from an end that was verified before.
    pub fn at(stream: StreamId, head: Head) -> Self {
        Self { stream, head }
    }

    pub fn stream(&self) -> StreamId {
        self.stream
    }

    /// The last record that passed verification.
    pub fn head(&self) -> Head {
        self.head
    }

    pub fn follow(&mut self, record: &Record<'_>) -> Result<(), Break> {
        let position = self.head.position + 1;
        if record.position != position {
            return Err(Break::Missing { position });
        }
        if record.previous != self.head.hash || record.digest(self.stream) != record.hash {
            return Err(Break::Changed { position });
        }
        self.head = record.head();
        Ok(())
    }

    /// Compares the end reached with the stored one, which is what shows a cut-off tail.
    pub fn finish(&self, stored: Head) -> Result<(), Break> {
        if self.head == stored {
            Ok(())
        } else {
            Err(Break::WrongEnd { position: self.head.position })
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const STREAM: StreamId = StreamId(uuid::Uuid::from_u128(7));

    fn check(tamper: impl FnOnce(&mut Vec<Record<'_>>), expected: Result<(), Break>) {
        let drafts = ["1", "2", "3"].map(|body| Draft { version: 1, body: body.into() });
        let mut head = Head::default();
        let mut records = Vec::new();
        for draft in &drafts {
            let record = Record::after(STREAM, head, Timestamp::UNIX_EPOCH, draft);
            head = record.head();
            records.push(record);
        }
        tamper(&mut records);
        let mut chain = Chain::new(STREAM);
        let followed = records.iter().try_for_each(|record| chain.follow(record));
        assert_eq!(followed.and_then(|()| chain.finish(head)), expected);
    }

    #[test]
    fn a_chain_shows_edits_deletions_reordering_and_a_cut_tail() {
        check(|_| (), Ok(()));
        check(|r| r[1].body = "x", Err(Break::Changed { position: 2 }));
        check(|r| r[1].time = Timestamp::MAX, Err(Break::Changed { position: 2 }));
        check(|r| r[0].version = 2, Err(Break::Changed { position: 1 }));
        check(|r| _ = r.remove(1), Err(Break::Missing { position: 2 }));
        check(|r| r.swap(0, 1), Err(Break::Missing { position: 1 }));
        check(|r| r.truncate(2), Err(Break::WrongEnd { position: 2 }));
    }
}
