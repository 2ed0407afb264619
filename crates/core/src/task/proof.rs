//! A Task's Evidence: which command ran on which content, and whether that proves anything.

use std::collections::{HashMap, HashSet};
use std::fmt;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::command::{self, Command};
use super::{EvidenceNumber, quote};
use crate::content::ContentId;
use crate::evidence::{MASK, Outcome, TestCounts, TestFormat, mask};
use crate::ids::SessionId;
use crate::launch::Exit;
use crate::text;

/// A command, where it ran, and the part of the working copy that its result depends on.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Invocation {
    pub command: Vec<String>,
    /// The command's folder, relative to the top of the working copy and empty for the top.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub folder: String,
    /// The paths that the result depends on, from the top. An empty list means all files.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub scope: Vec<String>,
}

impl Invocation {
    /// The command as a shell would read it. That of `sh -c LINE` is the line.
    pub fn line(&self) -> String {
        let line = command::shell_line(&self.command);
        line.map_or_else(|| command::join(&self.command), |line| line.trim().to_owned())
    }

    /// The command as it is written after `memprove run --`, with a shell only if it needs one.
    pub fn arguments(&self) -> String {
        match Command::of_words(&self.command) {
            Command::Words(words) if !command::starts_with_variable(&words) => {
                command::join(&words)
            }
            _ => command::join(&self.command),
        }
    }

    /// Whether this is the shell line `check`, run from the top.
    pub(super) fn is_check(&self, check: &str) -> bool {
        let command = Command::of_words(&self.command);
        // A command is recorded with what looks like a secret masked.
        let is_line = |line: &str| {
            command == Command::of_line(line)
                || line.contains(MASK) && self.command.join(" ") == line
        };
        self.folder.is_empty() && (is_line(check) || is_line(&mask(check)))
    }
}

/// What `memprove run` saw.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Observation {
    pub invocation: Invocation,
    /// The content when the command started.
    pub content: ContentId,
    /// The content when it ended, where that differs.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub content_after: Option<ContentId>,
    /// Some of the files that were there before and did not stay as they were.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub edited: Vec<String>,
    /// Some of the files that were new at its end. The same command may rewrite them next time.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub created: Vec<String>,
    pub outcome: Outcome,
}

/// The reason that a pass is unconfirmed, where the record has no proof of it.
pub const NEVER_CONFIRMED: &str = "it was completed by a release that did not confirm a pass";

/// Why a fact cannot cite a piece of Evidence.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Flaw {
    Exit(Exit),
    FailedTests,
    NoTests,
    AllSkipped,
    Edited(Vec<String>),
}

impl Flaw {
    fn of(Outcome { exit, tests, .. }: &Outcome, edited: Vec<String>) -> Option<Self> {
        match tests {
            _ if *exit != Exit::Code(0) => Some(Self::Exit(*exit)),
            Some(TestCounts { failed: 1.., .. }) => Some(Self::FailedTests),
            Some(TestCounts { passed: 0, skipped: 0, .. }) => Some(Self::NoTests),
            Some(TestCounts { passed: 0, .. }) => Some(Self::AllSkipped),
            _ if !edited.is_empty() => Some(Self::Edited(edited)),
            _ => None,
        }
    }

    /// Whether the command failed, rather than merely proving nothing.
    pub(crate) fn is_failure(&self) -> bool {
        matches!(self, Self::Exit(_) | Self::FailedTests)
    }
}

impl fmt::Display for Flaw {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Exit(exit) => write!(f, "it failed with {exit}"),
            Self::FailedTests => f.write_str("it exited 0, but its summary counts failures"),
            Self::NoTests => f.write_str("it ran no tests"),
            Self::AllSkipped => f.write_str("it skipped every test"),
            Self::Edited(paths) => write!(f, "files changed while it ran:{}", some_paths(paths)),
        }
    }
}

/// The first few paths, quoted, and how many more there are.
pub(super) fn some_paths(paths: &[String]) -> String {
    const SHOWN: usize = 5;
    let shown: String =
        paths.iter().take(SHOWN).map(|path| quote(&text::clip(path, 120))).collect();
    match paths.len().saturating_sub(SHOWN) {
        0 => shown,
        more => format!("{shown}and {more} more"),
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Evidence {
    pub number: EvidenceNumber,
    pub session: SessionId,
    pub invocation: Arc<Invocation>,
    pub content: ContentId,
    pub content_after: Option<ContentId>,
    pub tests: Option<TestCounts>,
    /// Why it did not pass, or `None` if it passed.
    pub flaw: Option<Flaw>,
    /// The most tests that this command has run before, where it now ran fewer.
    pub fell_from: Option<u64>,
}

impl Evidence {
    /// Whether the command ran on `content`, with or without the files that it created.
    pub fn ran_on(&self, content: &ContentId) -> bool {
        self.content == *content || self.content_after.as_ref() == Some(content)
    }

    pub fn tests_run(&self) -> u64 {
        self.tests.as_ref().map_or(0, |tests| tests.passed.saturating_add(tests.failed))
    }

    /// Describes the result, in words that tell a plain command from tests.
    pub fn result(&self) -> String {
        let counts = self.tests.as_ref().map(|TestCounts { format, passed, failed, skipped }| {
            let unit = if *format == TestFormat::GoPackages { "test package" } else { "test" };
            let others = [(failed, "failed"), (skipped, "skipped")];
            let others = others.iter().filter(|(number, _)| **number > 0);
            let others: String =
                others.map(|(number, what)| format!(", {number} {what}")).collect();
            format!("{} passed{others}", text::count(*passed as usize, unit))
        });
        let result = match (&self.flaw, counts) {
            (None, Some(counts)) => counts,
            (None, None) => "a command that exited 0, with no test count".into(),
            (Some(flaw), Some(counts)) => format!("{flaw} ({counts})"),
            (Some(flaw), None) => flaw.to_string(),
        };
        match self.fell_from {
            Some(most) => {
                format!("{result}; the test count fell from {most} to {}", self.tests_run())
            }
            None => result,
        }
    }
}

/// `r3「cargo test」in「api」scope「api」`
impl fmt::Display for Evidence {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Invocation { folder, scope, .. } = &*self.invocation;
        write!(f, "{}{}", self.number, quote(&text::clip(&self.invocation.line(), 300)))?;
        if !folder.is_empty() {
            write!(f, "in{}", quote(folder))?;
        }
        if !scope.is_empty() {
            write!(f, "scope{}", some_paths(scope))?;
        }
        Ok(())
    }
}

/// The runs of one command in one folder, whatever their scopes.
#[derive(Clone, Debug, Default)]
pub(super) struct History {
    /// Each scope that it ran with, and the last failure on each content of that scope.
    pub scopes: Vec<(Arc<Invocation>, HashMap<ContentId, EvidenceNumber>)>,
    pub runs: Vec<EvidenceNumber>,
    most_tests: u64,
    /// The files that the command created, such as a report or a cache that git does not ignore.
    created: HashSet<String>,
}

#[derive(Clone, Debug, Default)]
pub struct EvidenceLog {
    all: Vec<Evidence>,
    histories: Vec<History>,
    /// For each entry of `all`, its entry of `histories`.
    history_of: Vec<usize>,
    by_command: HashMap<(Command, String), usize>,
}

impl EvidenceLog {
    pub fn all(&self) -> &[Evidence] {
        &self.all
    }

    pub fn get(&self, number: EvidenceNumber) -> Option<&Evidence> {
        self.all.get(number.index())
    }

    /// Each command's last run, the newest first.
    pub fn latest(&self) -> Vec<&Evidence> {
        let last = self.histories.iter().filter_map(|history| self.get(*history.runs.last()?));
        let mut latest: Vec<_> = last.collect();
        latest.sort_by_key(|evidence| std::cmp::Reverse(evidence.number));
        latest
    }

    pub(super) fn history(&self, evidence: &Evidence) -> &History {
        &self.histories[self.history_of[evidence.number.index()]]
    }

    /// Adds Evidence. Its output is not kept, so that a long Task stays small in memory.
    pub(crate) fn record(&mut self, session: SessionId, observed: Observation) {
        let number = EvidenceNumber::after(&self.all);
        let Observation { invocation, content, content_after, mut edited, created, outcome } =
            observed;
        let Invocation { command, folder, scope } = invocation;
        let key = (Command::of_words(&command), folder.clone());
        let index = *self.by_command.entry(key).or_insert_with(|| {
            self.histories.push(History::default());
            self.histories.len() - 1
        });
        let history = &mut self.histories[index];
        edited.retain(|path| !history.created.contains(path));
        history.created.extend(created);
        let flaw = Flaw::of(&outcome, edited);
        let known = history.scopes.iter().position(|(earlier, _)| earlier.scope == scope);
        let scope_index = known.unwrap_or_else(|| {
            history.scopes.push((Arc::new(Invocation { command, folder, scope }), HashMap::new()));
            history.scopes.len() - 1
        });
        let (invocation, failures) = &mut history.scopes[scope_index];
        let failed = flaw.as_ref().is_some_and(Flaw::is_failure);
        if failed {
            failures
                .extend([&content].into_iter().chain(&content_after).map(|c| (c.clone(), number)));
        }
        let mut evidence = Evidence {
            number,
            session,
            invocation: Arc::clone(invocation),
            content,
            content_after,
            tests: outcome.tests,
            flaw,
            fell_from: None,
        };
        // A failing run often stops early, which says nothing about how many tests there are.
        if !failed && evidence.tests_run() < history.most_tests {
            evidence.fell_from = Some(history.most_tests);
        }
        history.most_tests = history.most_tests.max(evidence.tests_run());
        history.runs.push(number);
        self.history_of.push(index);
        self.all.push(evidence);
    }
}
