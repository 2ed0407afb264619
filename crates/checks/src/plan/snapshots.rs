//! New snapshots that none of the person's tests reads. Runners such as Jest fail on those.

use std::collections::BTreeMap;

use super::change::{Change, Content};
use crate::paths::{is_within, name, parent, stem};
use crate::roles::is_test_code;

/// Whether `path` is a new snapshot of a test that `overrides` leaves out, or puts back to a
/// version that takes no snapshot.
pub fn is_orphaned(change: &Change, path: &str, overrides: &BTreeMap<String, Content>) -> bool {
    let is_snapshot = pattern!(r"(^|/)(__\w*snapshots__|snapshots)/|-snapshots/|\.(snap|ambr)$");
    if !change.is_added(path) || !is_snapshot.is_match(path) {
        return false;
    }
    let takes_snapshots = |test: &str| {
        let text = change.person.text(test).unwrap_or_default().to_lowercase();
        let text = text.replace("inlinesnapshot", "");
        text.contains("snapshot") || text.contains("screenshot")
    };
    owner(change, path).is_some_and(|test| {
        overrides.get(test) == Some(&Content::Persons) && !takes_snapshots(test)
    })
}

/// The nearest of the run's tests after which a snapshot, or a folder that holds it, is named.
fn owner<'a>(change: &Change<'a>, snapshot: &str) -> Option<&'a str> {
    let owns = |test: &&str| {
        let folder = parent(test);
        *test != snapshot
            && (folder.is_empty() || is_within(snapshot, folder))
            && snapshot[folder.len()..].split('/').any(|part| stem(part) == stem(test))
            && is_test_code(test, change.run)
    };
    let is_named_in_full = |test: &str| snapshot.contains(name(test));
    change.run.paths().filter(owns).max_by_key(|test| (parent(test).len(), is_named_in_full(test)))
}
