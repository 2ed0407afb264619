//! The result of judging a call: each rule's finding, and the ruling.

use baton_core::call::{Level, RuleId, Ruling, Timeout};

use crate::rule::Origin;

/// The level that one rule gives to one part of a call.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Finding {
    /// The command or path, or an empty string for the call as a whole.
    pub subject: String,
    pub level: Level,
    pub rule: RuleId,
    pub reason: Option<String>,
    pub origin: Option<Origin>,
    pub basis: Basis,
    pub timeout: Option<Timeout>,
}

/// Why a finding applies or not. Among equally strict findings, the last variant is reported.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Basis {
    /// An earlier rule matched first.
    Overridden,
    /// The rule would lower the level, but its file is not trusted.
    Untrusted,
    BuiltIn,
    Default,
    /// The rule could apply to something that can't be read.
    Possible,
    Match,
    /// The rule matches, and has `allow_override: false`.
    Locked,
    Floor,
    /// The call is outside the workflow's `tools` or `mcp-servers`.
    Limit,
}

impl Basis {
    pub fn counts(self) -> bool {
        self > Self::Untrusted
    }
}

impl Finding {
    pub(crate) fn new(
        subject: String,
        level: Level,
        rule: &str,
        reason: &str,
        basis: Basis,
    ) -> Self {
        let (rule, reason) = (RuleId(rule.to_owned()), Some(reason.to_owned()));
        Self { subject, level, rule, reason, origin: None, basis, timeout: None }
    }

    pub(crate) fn ruling(&self) -> Ruling {
        let named = self.basis != Basis::Default || self.level >= Level::AskFirst;
        Ruling {
            level: self.level,
            rule: named.then(|| self.rule.clone()),
            reason: self.reason.clone(),
            floor: self.basis == Basis::Floor,
            timeout: self.timeout,
        }
    }
}

/// A ruling, with the findings that led to it.
#[derive(Clone, Debug)]
pub struct Verdict {
    pub ruling: Ruling,
    pub findings: Vec<Finding>,
}

impl Verdict {
    /// Combines the verdicts on two calls, keeping the stricter ruling.
    #[must_use]
    pub fn and(mut self, other: Self) -> Self {
        let floor = self.ruling.floor || other.ruling.floor;
        let ruling =
            if other.ruling.level > self.ruling.level { other.ruling } else { self.ruling };
        self.findings.extend(other.findings);
        Self { ruling: Ruling { floor, ..ruling }, findings: self.findings }
    }
}
