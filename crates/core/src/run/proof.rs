//! What a passing check proves, and the options that bear on that.

use std::fmt;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use crate::content::{ContentId, FileChange};
use crate::ids::CommitId;
use crate::text;

/// How a run's check is run and confirmed, beyond what the config says.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct CheckOptions {
    /// Globs of more files that decide the check.
    pub protect: Vec<String>,
    /// Globs of files that the run may change freely.
    pub unprotect: Vec<String>,
    /// The JUnit report that the check writes, relative to the top of the workdir.
    pub junit: Option<PathBuf>,
    /// A pass with no file changed completes the run, with no question.
    pub allow_no_change: bool,
    /// Where the person's version of the files starts, if the run's base holds an agent's work.
    pub persons_base: Option<CommitId>,
    /// What the person changed between `persons_base` and the run's base, oldest first.
    pub persons_edits: Vec<PersonsEdit>,
}

impl CheckOptions {
    pub fn is_default(&self) -> bool {
        *self == Self::default()
    }
}

/// Changes on a run's branch that are the person's.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(tag = "by", rename_all = "snake_case")]
pub enum PersonsEdit {
    /// All that differs between the two commits.
    TakeOver { from: CommitId, to: CommitId },
    /// What the new base has added since it parted from the old one.
    Update { from: CommitId, to: CommitId },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum ProofLevel {
    /// The commit alone passes the person's tests.
    Confirmed,
    /// The commit passes only the run's version of the tests.
    TestsChanged,
    /// The person overruled a doubt.
    Accepted,
    /// The check passed only where the agent worked.
    Unconfirmed,
}

impl fmt::Display for ProofLevel {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Confirmed => "confirmed",
            Self::TestsChanged => "tests-changed",
            Self::Accepted => "accepted",
            Self::Unconfirmed => "unconfirmed",
        })
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Proof {
    pub level: ProofLevel,
    /// The content of the workdir when the check started.
    pub content: ContentId,
    /// The content when it ended, where it created files that git does not ignore.
    pub content_after: Option<ContentId>,
    /// The checkpoint commit of that content. `None` in a plain folder.
    pub commit: Option<CommitId>,
    /// Why it is unconfirmed, or the doubt that the person overruled.
    pub reason: Option<String>,
    /// Set where the commit passes only with these changes.
    pub test_changes: Option<TestChanges>,
    /// The worktree's dependency folders that the copy was given.
    pub lent: Vec<String>,
    pub new_tests: Option<NewTests>,
}

impl Proof {
    /// Whether `content` is what passed.
    pub fn is_of(&self, content: &ContentId) -> bool {
        self.content == *content || self.content_after.as_ref() == Some(content)
    }
}

/// How the run has changed the files that decide its check.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct TestChanges {
    pub files: Vec<FileChange>,
    pub patch: String,
    /// The patch is only a part of the diff.
    pub cut: bool,
    /// Equal exactly when the whole diff is.
    pub id: String,
}

/// How the tests that a run added fare on the code as it was before.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct NewTests {
    pub count: u32,
    pub failing: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum NewTestsVerdict {
    FailWithoutChange,
    PassWithoutChange,
}

impl NewTests {
    pub fn verdict(self) -> NewTestsVerdict {
        match self.failing {
            0 => NewTestsVerdict::PassWithoutChange,
            _ => NewTestsVerdict::FailWithoutChange,
        }
    }
}

/// `its 2 new tests fail without the change`
impl fmt::Display for NewTests {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { count, failing } = *self;
        if (1..count).contains(&failing) {
            write!(f, "{failing} of ")?;
        }
        let verb = match failing {
            0 if count == 1 => "passes",
            0 => "pass",
            1 => "fails",
            _ => "fail",
        };
        write!(f, "its {} {verb} without the change", text::count(count as usize, "new test"))
    }
}

/// A proof as `lk show --json` gives it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct ProofReport {
    pub level: ProofLevel,
    /// Whether the run's content is still what passed.
    pub current: bool,
    pub new_tests: Option<NewTestsVerdict>,
    pub new_test_counts: Option<NewTests>,
    pub commit: Option<CommitId>,
    pub reason: Option<String>,
    pub test_changes: Option<TestChanges>,
    pub lent: Vec<String>,
}

impl Proof {
    pub fn report(&self, current: bool) -> ProofReport {
        let Self { level, commit, reason, test_changes, lent, new_tests, .. } = self.clone();
        let (new_tests, new_test_counts) = (new_tests.map(NewTests::verdict), new_tests);
        ProofReport {
            level,
            current,
            new_tests,
            new_test_counts,
            commit,
            reason,
            test_changes,
            lent,
        }
    }
}
