//! What to put in place of a run's files, to check its code against the person's tests and its
//! tests against the person's code.

mod change;
mod helpers;
mod old_code;
mod persons_tests;
mod requested;
mod snapshots;

use std::collections::BTreeMap;

use crate::glob::Globs;
use crate::tree::{Files, Tree};
use change::Change;
pub use change::Content;

/// A check, and the person's changes to the set of files that decide it.
pub struct Rules<'a> {
    pub check: &'a str,
    pub protect: &'a [String],
    pub unprotect: &'a [String],
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Plan {
    /// What turns the run's commit into its code under the person's tests. It is empty if no
    /// deciding file changed.
    pub persons_tests: BTreeMap<String, Content>,
    /// The changed files that match `protect`.
    pub protected: Vec<String>,
    /// What turns the run's commit into the person's code under the run's tests.
    pub old_code: BTreeMap<String, Content>,
    /// The names of the tests that the run added.
    pub new_tests: Vec<String>,
}

/// Plans the confirmation of a pass. `changed` has every path that differs between the two trees.
pub fn plan(rules: &Rules, person: &dyn Tree, run: &dyn Tree, changed: &[String]) -> Plan {
    let (person, run) = (Files::new(person), Files::new(run));
    let change = Change::new(rules.check, &person, &run, changed);
    let (protect, unprotect) = (Globs::new(rules.protect), Globs::new(rules.unprotect));
    let is_protected = |path: &&str| protect.matches(path) && !unprotect.matches(path);
    let protected: Vec<_> =
        change.roles.keys().copied().filter(is_protected).map(str::to_owned).collect();
    Plan {
        persons_tests: persons_tests::overrides(&change, &protected, &unprotect),
        protected,
        old_code: old_code::overrides(&change),
        new_tests: old_code::new_tests(&change),
    }
}
