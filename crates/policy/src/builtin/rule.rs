//! A built-in rule: its id, its level and its reason.

use baton_core::call::Level;

use crate::finding::{Basis, Finding};

pub(super) const UNREADABLE: &str = "builtin:unreadable";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct BuiltInRule {
    pub id: &'static str,
    pub level: Level,
    pub reason: &'static str,
}

impl BuiltInRule {
    pub fn finding(self, subject: String) -> Finding {
        Finding::new(subject, self.level, self.id, self.reason, Basis::BuiltIn)
    }
}

pub(super) const fn approve(id: &'static str, reason: &'static str) -> BuiltInRule {
    BuiltInRule { id, level: Level::AutoApprove, reason }
}

pub(super) const fn ask(id: &'static str, reason: &'static str) -> BuiltInRule {
    BuiltInRule { id, level: Level::AskFirst, reason }
}
