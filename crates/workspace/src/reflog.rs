//! What git's logs tell of how a branch has moved.

use std::fs::File;
use std::io::{Read, Seek, SeekFrom};
use std::path::Path;

use baton_core::ids::CommitId;

use crate::discover::git_dir;
use crate::{Workspace, git};

/// How much of a log's end is read, in bytes.
const TAIL: u64 = 128 << 10;

#[derive(Debug, PartialEq, Eq)]
struct LogEntry {
    old: String,
    new: String,
    message: String,
}

/// The steps by which a branch got from one commit to another.
#[derive(Debug)]
pub struct BranchMoves {
    name: String,
    entries: Vec<LogEntry>,
}

/// How many of a branch's moves were made by a working copy that was on it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum MadeThere {
    None,
    Some,
    All,
}

impl Workspace {
    /// `None` if the log of the branch with this full name does not tell.
    pub fn branch_moves(&self, name: &str, from: &CommitId, to: &CommitId) -> Option<BranchMoves> {
        let mut log = read(&self.common_dir().ok()?.join("logs").join(name))?;
        // The log is written first, so it may be ahead of the branch.
        log.truncate(log.iter().rposition(|entry| entry.new == to.0)? + 1);
        let first = log.iter().rposition(|entry| entry.old == from.0)?;
        Some(BranchMoves { name: name.into(), entries: log.split_off(first) })
    }

    /// The last commit of each stretch of work on a detached HEAD that this working copy then left.
    pub(crate) fn left_detached(&self) -> Vec<CommitId> {
        let log = git_dir(&self.top).ok().and_then(|own| read(&own.join("logs/HEAD")));
        let left = |[before, entry]: &[LogEntry; 2]| {
            let is_left =
                entry.message.starts_with(&format!("checkout: moving from {} ", entry.old));
            (is_left && !before.message.starts_with("checkout: "))
                .then(|| CommitId(entry.old.clone()))
        };
        log.unwrap_or_default().array_windows().filter_map(left).collect()
    }
}

impl BranchMoves {
    /// Git repeats a move of the current branch in the log of that working copy's HEAD. `None` if
    /// the one at `top` has no log.
    pub fn made_in(&self, top: &Path) -> Option<MadeThere> {
        let head = read(&git_dir(top).ok()?.join("logs/HEAD")).filter(|log| !log.is_empty())?;
        let is_there = |entry: &&LogEntry| {
            // A rebase works on a detached HEAD, and moves the branch at its end.
            let ends_rebase = entry.message.contains(&format!(": {} onto ", self.name));
            let is_rebase = |it: &LogEntry| {
                ["rebase", "pull"].iter().any(|verb| it.message.starts_with(verb))
                    || it.message.ends_with(&self.name)
            };
            head.iter()
                .any(|it| it == *entry || ends_rebase && it.new == entry.new && is_rebase(it))
        };
        Some(match self.entries.iter().filter(is_there).count() {
            0 => MadeThere::None,
            count if count < self.entries.len() => MadeThere::Some,
            _ => MadeThere::All,
        })
    }

    /// Whether a rebase of another branch took this one along, as with `--update-refs`.
    pub fn followed_a_rebase(&self) -> bool {
        self.entries.iter().any(|entry| entry.message == "rewritten during rebase")
    }
}

fn read(log: &Path) -> Option<Vec<LogEntry>> {
    let (mut file, mut bytes) = (File::open(log).ok()?, Vec::new());
    let start = file.metadata().ok()?.len().saturating_sub(TAIL);
    file.seek(SeekFrom::Start(start)).and_then(|_| file.read_to_end(&mut bytes)).ok()?;
    let entry = |line: &str| {
        let (head, message) = line.split_once('\t').unwrap_or((line, ""));
        let mut ids = head.split(' ');
        Some(LogEntry { old: ids.next()?.into(), new: ids.next()?.into(), message: message.into() })
    };
    Some(git::text(&bytes).lines().skip(usize::from(start > 0)).filter_map(entry).collect())
}
