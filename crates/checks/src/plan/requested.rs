//! The tests that the check asks for and the person's tree lacks, which are the run's to write.

use std::collections::BTreeSet;

use super::change::{Change, Role};
use crate::paths::{is_within, join, module_name, name, stem};
use crate::roles::{is_test_code, language};
use crate::test_names::test_names;
use crate::tree::Files;

pub struct Requested<'a> {
    /// The changed files that hold those tests, and the new helpers that they use.
    pub files: BTreeSet<&'a str>,
    /// Whether the check runs no other tests.
    pub is_whole_check: bool,
}

pub fn requested<'a>(change: &Change<'a>) -> Requested<'a> {
    let reach = &change.reach;
    let mut files = BTreeSet::new();
    let mut is_whole_check =
        !reach.runs_unknown && (reach.runs_new_script || !reach.selections.is_empty());
    for (folder, words) in &reach.selections {
        let found: Vec<_> = words.iter().map(|word| new_tests_for(change, folder, word)).collect();
        is_whole_check &= !words.is_empty()
            && found.iter().all(|files| files.iter().any(|it| change.is_added(it)));
        files.extend(found.into_iter().flatten());
    }
    let is_new_test = |(path, role): (&&'a str, &Role)| {
        (change.is_added(path) && matches!(role, Role::Test(_))).then_some(*path)
    };
    let new_tests: Vec<_> = change.roles.iter().filter_map(is_new_test).collect();
    if reach.runs_new_script {
        // A new script may well run the person's tests, so those stay theirs.
        is_whole_check = false;
        files.extend(&new_tests);
    }
    let texts: Vec<_> = files.iter().filter_map(|path| change.run.text(path)).collect();
    let is_helper = |path: &&str| {
        let module = if name(path) == "mod.rs" { module_name(path) } else { stem(path) };
        let is_blank = || change.run.text(path).is_some_and(|text| text.trim().is_empty());
        let stands_in = change.person.paths().any(|other| name(other) == name(path));
        !texts.is_empty()
            && (texts.iter().any(|text| text.contains(module)) && !stands_in || is_blank())
    };
    let helpers: Vec<_> = new_tests.into_iter().filter(is_helper).collect();
    files.extend(helpers);
    Requested { files, is_whole_check }
}

/// The changed files that a runner's argument selects, if it selects nothing of the person's.
fn new_tests_for<'a>(change: &Change<'a>, folder: &str, word: &str) -> Vec<&'a str> {
    let changed = || change.roles.keys().copied().filter(|path| change.run.has(path));
    let (file, test) = word.split_once("::").unwrap_or((word, ""));
    let file = file.trim_end_matches("/...");
    let mut candidates = vec![file.to_owned()];
    let mut module = file;
    while !module.is_empty() && !module.contains('/') {
        candidates.extend([format!("{}.py", module.replace('.', "/"))]);
        module = module.rsplit_once('.').map_or("", |(outer, _)| outer);
    }
    let candidates: Vec<_> = candidates.iter().filter_map(|path| join(folder, path)).collect();
    let existing = candidates.iter().find(|path| change.person.has_file_or_folder(path));
    if existing.is_none() {
        let is_selected = |path: &&str| {
            let is_named = candidates.iter().any(|it| is_within(path, it))
                && (file.contains(['/', '.']) || is_test_code(path, change.run));
            let has_stem = stem(path) == name(file).rsplit('.').next().unwrap_or(file)
                && is_test_code(path, change.run)
                && !has_test_like(change.person, stem(path));
            change.is_added(path) && (is_named || has_stem)
        };
        let selected: Vec<_> = changed().filter(is_selected).collect();
        if !selected.is_empty() {
            return selected;
        }
    } else if test.is_empty()
        && !existing.is_some_and(|path| {
            path.ends_with(".py")
                && !file.ends_with(".py")
                && stem(path) != file.rsplit('.').next().unwrap_or(file)
        })
    {
        return Vec::new();
    }
    // What is left is a test's name, or a part of one.
    let filter =
        word.rsplit([':', '#', '.', '~']).next().unwrap_or(word).trim_matches(['^', '$', '*']);
    if !pattern!(r"^[A-Za-z][\w -]{2,}$").is_match(filter) {
        return Vec::new();
    }
    let selected: Vec<_> = changed()
        .filter(|path| {
            let is_new_file = change.is_added(path)
                && is_test_code(path, change.run)
                && stem(path).contains(filter);
            is_new_file || language(path).is_some() && defines(change.run, path, filter)
        })
        .collect();
    if selected.is_empty() || has_test_like(change.person, filter) { Vec::new() } else { selected }
}

fn defines(files: &Files, path: &str, filter: &str) -> bool {
    files
        .text(path)
        .is_some_and(|text| test_names(path, &text).iter().any(|name| name.contains(filter)))
}

/// Whether a filter may select a test, by its own name or that of its file, module or class.
fn has_test_like(files: &Files, filter: &str) -> bool {
    let has_tests =
        |path: &str| is_test_code(path, files) || path.ends_with(".rs") && defines(files, path, "");
    let groups = |path: &str| {
        let group = pattern!(
            r"(?m)^\s*(?:pub |public )?(?:mod|class|describe|context|RSpec\.describe)\b.*$"
        );
        has_tests(path)
            && files.text(path).is_some_and(|text| {
                group.find_iter(&text).any(|line| line.as_str().contains(filter))
            })
    };
    files.paths().any(|path| path.contains(filter) && has_tests(path))
        || files.tree.files_containing(filter).iter().any(|path| {
            name(path) == "CMakeLists.txt" || defines(files, path, filter) || groups(path)
        })
}
