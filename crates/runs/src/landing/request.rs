//! What a landing is asked to do, and its result.

use baton_core::ids::{CommitId, RunId};
use baton_core::run::ProofReport;
use baton_core::text;
use baton_workspace::CommitLine;
use serde::Serialize;

use super::task::TaskReport;
use super::work::Source;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum LandStrategy {
    Merge,
    Squash,
    /// One commit on a new branch, which starts at HEAD.
    Branch(String),
}

#[derive(Clone, Debug)]
pub struct Land {
    pub source: Source,
    pub strategy: LandStrategy,
    /// The commit message, instead of one made from the Task.
    pub message: Option<String>,
    /// Kept-out files that are to land all the same.
    pub credentials: Vec<String>,
    /// Only find out what would land.
    pub dry_run: bool,
    /// Refuse unless this still holds.
    pub expected: Option<Expected>,
}

/// What the person was shown before they asked for a landing.
#[derive(Clone, Debug)]
pub struct Expected {
    pub branch: String,
    pub head: CommitId,
    pub work: CommitId,
}

impl Land {
    pub(super) fn is_to_new_branch(&self) -> bool {
        matches!(self.strategy, LandStrategy::Branch(_))
    }
}

/// A check that the merged result passed before the branch moved.
#[derive(Clone, Debug, Serialize)]
pub struct PassedCheck {
    /// The runs that have this check.
    pub runs: Vec<RunId>,
    pub command: String,
    /// `None` where the runner gives no counts, and where the check was skipped.
    pub tests_passed: Option<u64>,
    /// It was not run again, since the run's confirmed proof is of exactly these files.
    pub skipped: bool,
    /// False where a hook has changed files in the commit since.
    pub current: bool,
}

impl PassedCheck {
    /// `2 tests passed`
    pub fn result(&self) -> String {
        passed_words(self.tests_passed)
    }
}

/// `3 tests passed`, or `it passed` for a check that counts none.
pub(super) fn passed_words(tests: Option<u64>) -> String {
    let tests = tests.map(|passed| text::count(passed as usize, "test"));
    format!("{} passed", tests.as_deref().unwrap_or("it"))
}

/// What `lk land --json` prints.
#[derive(Clone, Debug, Serialize)]
pub struct Landed {
    pub run: Option<RunId>,
    pub branch: String,
    /// `None` where the branch had all of the work already, and in a dry run.
    pub commit: Option<CommitId>,
    pub files: Vec<String>,
    /// New files in the run's worktree that did not land because git ignores them.
    pub ignored: Vec<String>,
    /// The person's untracked credentials, which the run had and which did not land.
    pub kept_out: Vec<String>,
    /// Of the work's own commits, those that were not an agent's.
    pub persons_commits: Vec<CommitLine>,
    /// `None` without `--check`.
    pub checks: Option<Vec<PassedCheck>>,
    /// The work's proof, which is `current` if it is of the landed content.
    pub proof: Option<ProofReport>,
    /// Why the last confirmation of the work failed, if it did.
    pub refutation: Option<String>,
    /// Why the work's last check failed, where that is not in `refutation`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub check_failure: Option<String>,
    /// The Task, with its verdicts judged on the landed content.
    pub task: Option<TaskReport>,
    /// A description for a pull request, in Markdown.
    pub description: Option<String>,
}

impl Landed {
    /// The check of the landed run itself, as opposed to those of the runs before it.
    pub fn own_check(&self) -> Option<&PassedCheck> {
        let run = self.run?;
        self.checks.iter().flatten().find(|check| check.runs.contains(&run))
    }
}
