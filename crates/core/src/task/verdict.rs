//! Whether a statement is verified now: rules over recorded Evidence and the present content.

use std::collections::{BTreeSet, HashMap};
use std::fmt;

use serde::{Deserialize, Serialize};

use super::{Evidence, EvidenceNumber, Statement, StatementKind, Task, TaskState};
use crate::content::ContentId;
use crate::ids::CommitId;
use crate::run::ProofReport;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Verdict {
    Verified,
    Stale,
    Unconfirmed,
    Tampered,
}

impl fmt::Display for Verdict {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Verified => "verified",
            Self::Stale => "stale",
            Self::Unconfirmed => "unconfirmed",
            Self::Tampered => "tampered",
        })
    }
}

/// The content of the reader's working copy, as far as it was read.
#[derive(Clone, Debug, Default)]
pub struct CurrentContent {
    /// The content of each scope. A scope that is missing could not be read.
    pub contents: HashMap<Vec<String>, ContentId>,
    /// The paths that differ from an earlier content of a scope, where they were looked up.
    pub changed: HashMap<(Vec<String>, ContentId), Vec<String>>,
    pub missing_work: Option<MissingWork>,
    /// Whether the working copy is what the Task's proof is of.
    pub is_proved: bool,
    /// Whether the reading was stopped, so that what is missing here may well be readable.
    pub is_out_of_time: bool,
}

/// The sign that a Task's work was done in another clone, and has not come here.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum MissingWork {
    /// This clone lacks the Task's latest checkpoint commit.
    Commit(CommitId),
    /// This clone lacks the content that the Task's latest Evidence ran on.
    Content(EvidenceNumber),
}

impl CurrentContent {
    pub fn content_for(&self, evidence: &Evidence) -> Option<&ContentId> {
        self.contents.get(&evidence.invocation.scope)
    }

    /// The key in `changed` for the paths that differ from this Evidence's content.
    pub fn key(evidence: &Evidence) -> (Vec<String>, ContentId) {
        let content = evidence.content_after.as_ref().unwrap_or(&evidence.content);
        (evidence.invocation.scope.clone(), content.clone())
    }

    pub fn changed_since(&self, evidence: &Evidence) -> Option<&[String]> {
        self.changed.get(&Self::key(evidence)).map(Vec::as_slice)
    }
}

/// A verdict with its reason, from the best to the worst.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum EvidenceStatus {
    Verified,
    /// The content is no longer what this Evidence ran on.
    Stale(EvidenceNumber),
    /// The present content could not be read.
    Unknown,
    /// The statement cites no Evidence that passed.
    Unproven,
    /// This later run of the same command failed on the present content.
    Overruled(EvidenceNumber),
    Tampered,
}

impl EvidenceStatus {
    pub fn verdict(self) -> Verdict {
        match self {
            Self::Verified => Verdict::Verified,
            Self::Stale(_) => Verdict::Stale,
            Self::Unknown | Self::Unproven | Self::Overruled(_) => Verdict::Unconfirmed,
            Self::Tampered => Verdict::Tampered,
        }
    }
}

impl Task {
    pub fn cited<'a>(&'a self, statement: &'a Statement) -> impl Iterator<Item = &'a Evidence> {
        statement.evidence.iter().filter_map(|number| self.evidence.get(*number))
    }

    /// The scopes whose present content decides the status of this Evidence.
    pub fn scopes<'a>(&'a self, of: impl Iterator<Item = &'a Evidence>) -> BTreeSet<&'a [String]> {
        let mut scopes = BTreeSet::new();
        for evidence in of {
            scopes.insert(&evidence.invocation.scope[..]);
            // A failure may overrule it, and a run on everything may renew it.
            let others = self.evidence.history(evidence).scopes.iter();
            let others =
                others.filter(|(run, failures)| !failures.is_empty() || run.scope.is_empty());
            scopes.extend(others.map(|(run, _)| &run.scope[..]));
        }
        scopes
    }

    /// A fact has the status of its weakest Evidence. No other kind of statement is ever verified.
    pub fn status(&self, statement: &Statement, current: &CurrentContent) -> EvidenceStatus {
        if self.broken.is_some() {
            return EvidenceStatus::Tampered;
        }
        if statement.kind != StatementKind::Fact || statement.retired.is_some() {
            return EvidenceStatus::Unproven;
        }
        let of = |number: &EvidenceNumber| match self.evidence.get(*number) {
            Some(evidence) => self.evidence_status(evidence, current),
            None => EvidenceStatus::Unproven,
        };
        statement.evidence.iter().map(of).max().unwrap_or(EvidenceStatus::Unproven)
    }

    pub fn evidence_status(&self, evidence: &Evidence, current: &CurrentContent) -> EvidenceStatus {
        match current.content_for(evidence) {
            _ if self.broken.is_some() => EvidenceStatus::Tampered,
            _ if evidence.flaw.is_some() => EvidenceStatus::Unproven,
            None => EvidenceStatus::Unknown,
            Some(content) if !evidence.ran_on(content) => EvidenceStatus::Stale(evidence.number),
            Some(_) => self
                .later_failure(evidence, current)
                .map_or(EvidenceStatus::Verified, EvidenceStatus::Overruled),
        }
    }

    fn later_failure(
        &self,
        evidence: &Evidence,
        current: &CurrentContent,
    ) -> Option<EvidenceNumber> {
        let scopes = self.evidence.history(evidence).scopes.iter();
        let failed = scopes.filter(|(_, failures)| !failures.is_empty());
        let failures = failed.flat_map(|(run, failures)| {
            // The command's own files may have come or gone between the pass and the failure.
            let same_scope = (run.scope == evidence.invocation.scope).then_some(&evidence.content);
            let contents = current.contents.get(&run.scope).into_iter().chain(same_scope);
            contents.filter_map(|content| failures.get(content).copied())
        });
        failures.max().filter(|failure| *failure > evidence.number)
    }

    /// The newest run of the same command that is verified on the present content, with the same scope
    /// or with none, which covers it.
    pub fn renewal(&self, evidence: &Evidence, current: &CurrentContent) -> Option<&Evidence> {
        let runs = self.evidence.history(evidence).runs.iter().rev();
        runs.filter_map(|number| self.evidence.get(*number)).find(|run| {
            (run.invocation == evidence.invocation || run.invocation.scope.is_empty())
                && self.evidence_status(run, current) == EvidenceStatus::Verified
        })
    }

    /// Whether a stale fact's commands have all passed again on the present content.
    pub fn has_passed_again(&self, fact: &Statement, current: &CurrentContent) -> bool {
        matches!(self.status(fact, current), EvidenceStatus::Stale(_))
            && self.cited(fact).all(|cited| self.renewal(cited, current).is_some())
    }

    /// The proof that a run has recorded. A Task that fails verification has none.
    pub fn proof_report(&self, current: &CurrentContent) -> Option<ProofReport> {
        let proof = self.proved.as_ref().filter(|_| self.broken.is_none())?;
        Some(proof.report(current.is_proved))
    }

    /// Why the check of a run's Task failed on a fresh copy, or anywhere since its completion.
    pub fn check_failure(&self) -> Option<String> {
        self.checked_by.as_ref().filter(|_| self.broken.is_none())?;
        let since_completion = || {
            let pass = self.completed_on.filter(|_| self.state == TaskState::Completed)?;
            let mut later = self.evidence.all().iter().rev().take_while(|run| run.number > pass);
            let last = later.find(|run| self.is_check(run))?;
            last.flaw.is_some().then(|| last.result())
        };
        self.refutation.clone().or_else(since_completion)
    }

    /// The [`Self::check_failure`], unless the present content has a proof.
    pub fn check_failure_on(&self, current: &CurrentContent) -> Option<String> {
        self.check_failure().filter(|_| !(self.proved.is_some() && current.is_proved))
    }

    /// Whether this is a run of the Task's own check.
    pub fn is_check(&self, run: &Evidence) -> bool {
        self.check.as_ref().is_some_and(|check| run.invocation.is_check(check))
    }

    /// The runs that would complete the Task if verified: tests or its own check, on all files.
    pub fn completing_runs(&self) -> impl Iterator<Item = &Evidence> {
        let runs = self.evidence.all().iter().rev();
        runs.filter(|run| {
            run.invocation.scope.is_empty() && (run.tests.is_some() || self.is_check(run))
        })
    }

    /// Returns the newest verified run of [`Self::completing_runs`], or else the newest, with its
    /// status.
    pub fn proof(&self, current: &CurrentContent) -> Option<(&Evidence, EvidenceStatus)> {
        let runs = || self.completing_runs().map(|run| (run, self.evidence_status(run, current)));
        runs().find(|(_, status)| *status == EvidenceStatus::Verified).or_else(|| runs().next())
    }
}
