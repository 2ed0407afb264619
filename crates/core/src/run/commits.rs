//! The kinds of commits that Baton makes, and how to tell the kind from a message.

pub(super) const SUBJECT_PREFIX: &str = "loopkeep: ";
const KIND_TRAILER: &str = "Baton-Commit: ";
const HAND_OVER: &str = "work in progress, as it was handed over";
pub(super) const TAKE_OVER: &str = "human take-over";

/// Why Baton made a commit.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CommitKind {
    /// It holds the uncommitted work that a run starts from.
    HandOver,
    /// It holds what the person changed during a take-over.
    TakeOver,
    /// It merges a newer base into a run.
    Merge,
    /// It holds a run's work at any other time.
    Checkpoint,
}

impl CommitKind {
    /// Each kind with its trailer's value, and how its subject goes on after the prefix.
    const ALL: [(Self, &str, &str); 4] = [
        (Self::HandOver, "hand-over", HAND_OVER),
        (Self::TakeOver, "take-over", TAKE_OVER),
        (Self::Merge, "merge", "merge "),
        (Self::Checkpoint, "checkpoint", "checkpoint, "),
    ];

    /// Reads the kind from a commit message. `None` if Baton did not make the commit, or somebody
    /// has reworded it. Without a trailer, which earlier releases did not write, the subject decides.
    pub fn of(message: &str) -> Option<Self> {
        let subject = message.strip_prefix(SUBJECT_PREFIX)?;
        let trailers = message.trim_end().rsplit("\n\n").next()?;
        let named = trailers.lines().find_map(|line| line.strip_prefix(KIND_TRAILER));
        let found = Self::ALL.into_iter().find(|(_, name, start)| match named {
            Some(named) => named == *name,
            None => subject.starts_with(start),
        });
        found.map(|(kind, ..)| kind)
    }

    /// The line that ends the message of a commit of this kind.
    pub fn trailer(self) -> String {
        let name = Self::ALL.iter().find(|(kind, ..)| *kind == self).map_or("", |entry| entry.1);
        format!("{KIND_TRAILER}{name}")
    }

    /// The person's own summary, if the subject of a commit of this kind has one.
    pub fn summary(self, subject: &str) -> Option<&str> {
        let rest = self.describe(subject).strip_prefix(TAKE_OVER)?;
        rest.strip_prefix(": ").filter(|_| self == Self::TakeOver)
    }

    /// The subject of a commit of this kind, without the prefix that they all have.
    pub fn describe(self, subject: &str) -> &str {
        subject.strip_prefix(SUBJECT_PREFIX).unwrap_or(subject)
    }
}

/// The message of the commit that holds the uncommitted work which a run starts from.
pub fn hand_over_message() -> String {
    format!("{SUBJECT_PREFIX}{HAND_OVER}\n\n{}\n", CommitKind::HandOver.trailer())
}

#[cfg(test)]
mod tests {
    use super::CommitKind::{Checkpoint, HandOver, Merge, TakeOver};
    use super::*;

    #[test]
    fn the_trailer_gives_the_kind_and_without_one_the_subject_does() {
        let cases = [
            (&*hand_over_message(), Some(HandOver)),
            ("loopkeep: anything\n\nBaton-Run: run_000001\nBaton-Commit: merge\n", Some(Merge)),
            ("loopkeep: work in progress, as it was handed over\n", Some(HandOver)),
            ("loopkeep: human take-over: Fixed.\n\nBaton-Run: run_000001\n", Some(TakeOver)),
            ("loopkeep: merge main into run_000001\n", Some(Merge)),
            (
                "loopkeep: checkpoint, x\n\nBaton-Commit: hand-over\n\nBaton-Run: 1",
                Some(Checkpoint),
            ),
            ("loopkeep: tighten the policy\n", None),
            ("Reworded\n\nBaton-Commit: checkpoint\n", None),
        ];
        for (message, kind) in cases {
            assert_eq!(CommitKind::of(message), kind, "{message}");
        }
    }
}
