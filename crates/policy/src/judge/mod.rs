//! Turns a call into findings, and findings into one ruling: the strictest.

mod layers;

use baton_core::call::{Level, RuleId, Ruling, ToolCall};

use crate::paths::{Disk, Paths};
use crate::rule::{Layer, Origin};
use crate::site::Site;
use crate::{floor, step};

pub struct Policy {
    /// In the order in which they are asked.
    pub layers: Vec<Layer>,
    pub site: Site,
}

/// What one rule says about one part of a call.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Finding {
    /// The command or path; empty where it is the call as a whole.
    pub subject: String,
    pub level: Level,
    pub rule: RuleId,
    pub reason: Option<String>,
    pub origin: Option<Origin>,
    pub basis: Basis,
}

/// Why a finding counts or does not. Of equally strict findings, the last kind here is named.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Basis {
    /// An earlier rule matched first.
    Overridden,
    /// It would relax the answer, but its file is not trusted.
    Untrusted,
    BuiltIn,
    Default,
    /// The rule could apply to something that can't be read.
    Possible,
    Match,
    /// A rule with `allow_override: false`.
    Locked,
    Floor,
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
        Self { subject, level, rule, reason, origin: None, basis }
    }

    fn ruling(&self) -> Ruling {
        let named = self.basis != Basis::Default || self.level >= Level::AskFirst;
        Ruling {
            level: self.level,
            rule: named.then(|| self.rule.clone()),
            reason: self.reason.clone(),
            floor: self.basis == Basis::Floor,
        }
    }
}

/// A ruling, with all that led to it.
#[derive(Clone, Debug)]
pub struct Verdict {
    pub ruling: Ruling,
    pub findings: Vec<Finding>,
}

impl Policy {
    /// `granted` are the rules whose asks the person has answered for the whole run.
    pub fn judge(&self, call: &ToolCall, granted: &[RuleId], disk: &dyn Disk) -> Verdict {
        let mut paths = Paths::new(disk);
        let steps = step::steps(call, &self.site, &mut paths);
        let mut findings = floor::findings(&steps, &self.site, &mut paths);
        let floor = !findings.is_empty();
        findings.extend(layers::findings(self, call, &steps, &mut paths));
        for finding in &mut findings {
            let asks = finding.level == Level::AskFirst && finding.basis != Basis::Floor;
            if asks && granted.contains(&finding.rule) {
                finding.level = Level::Notify;
            }
        }
        let counted = findings.iter().rev().filter(|finding| finding.basis.counts());
        let ruling = match counted.max_by_key(|finding| (finding.level, finding.basis)) {
            Some(finding) => Ruling { floor, ..finding.ruling() },
            None => Ruling { level: Level::Notify, rule: None, reason: None, floor },
        };
        Verdict { ruling, findings }
    }

    /// What the floor alone says, if the call touches it.
    pub fn floor(&self, call: &ToolCall, disk: &dyn Disk) -> Option<Ruling> {
        let mut paths = Paths::new(disk);
        let steps = step::steps(call, &self.site, &mut paths);
        floor::findings(&steps, &self.site, &mut paths).first().map(Finding::ruling)
    }
}

impl Verdict {
    /// The verdict on two calls together.
    #[must_use]
    pub fn and(mut self, other: Self) -> Self {
        let floor = self.ruling.floor || other.ruling.floor;
        let ruling =
            if other.ruling.level > self.ruling.level { other.ruling } else { self.ruling };
        self.findings.extend(other.findings);
        Self { ruling: Ruling { floor, ..ruling }, findings: self.findings }
    }
}
