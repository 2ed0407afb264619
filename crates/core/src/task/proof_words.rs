//! The words for a proof, which every command, page and Pack shares.

use crate::run::{ProofLevel, ProofReport, notes};

/// How many changed files or lent folders are named.
const NAMED: usize = 20;

/// Why a completed run has no proof.
pub const FAILED_SINCE_COMPLETION: &str = "the check has failed since the run completed";

/// A proof as text.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ProofWords {
    /// The level and whether it is current, as in `confirmed, of the present content`.
    pub status: String,
    /// What that level means.
    pub meaning: &'static str,
    /// Labelled details. They may hold an agent's text.
    pub details: Vec<(&'static str, String)>,
    /// The run's changes to the files that decide the check.
    pub patch: Option<String>,
    /// Whether it is confirmed and current, so that there is nothing to look into.
    pub is_good: bool,
}

impl ProofWords {
    /// `content` names what the proof was compared with: `present` or `landed`.
    pub fn new(proof: &ProofReport, content: &str) -> Self {
        let ProofReport { level, current, reason, lent, test_changes, new_test_counts, .. } = proof;
        let meaning = match level {
            ProofLevel::Confirmed => "a fresh copy of the commit passed the original tests",
            ProofLevel::TestsChanged => "the commit passed only the run's version of the tests",
            ProofLevel::Accepted => "a person overruled a doubt",
            ProofLevel::Unconfirmed => "the check passed only where the agent worked",
        };
        let changes = test_changes.as_ref();
        let files = changes.map(|changes| changes.files.iter().map(notes::file_line).collect());
        let details = [
            (if *level == ProofLevel::Accepted { "doubt" } else { "reason" }, reason.clone()),
            ("new tests", new_test_counts.map(|tests| tests.to_string())),
            ("lent", list(lent.clone()).map(|lent| format!("the copy used the worktree's {lent}"))),
            ("test changes", files.and_then(list)),
        ];
        let end = |cut| if cut { "\n(The diff goes on; `lk diff` shows all of it.)" } else { "" };
        Self {
            status: format!(
                "{level}, {}of the {content} content",
                if *current { "" } else { "but not " }
            ),
            meaning,
            details: details.into_iter().filter_map(|(label, text)| Some((label, text?))).collect(),
            patch: changes.map(|changes| [changes.patch.trim_end(), end(changes.cut)].concat()),
            is_good: *current && *level == ProofLevel::Confirmed,
        }
    }

    /// The status and its meaning, which hold nobody's text.
    pub fn headline(&self) -> String {
        format!("{}: {}", self.status, self.meaning)
    }
}

fn list(mut items: Vec<String>) -> Option<String> {
    if items.len() > NAMED {
        let more = items.split_off(NAMED).len();
        items.push(format!("and {more} more"));
    }
    (!items.is_empty()).then(|| items.join(", "))
}
