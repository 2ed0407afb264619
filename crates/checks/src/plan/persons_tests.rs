//! The run's code under the person's tests.

use std::collections::{BTreeMap, BTreeSet};

use super::change::{Change, Content, Role};
use super::helpers::{self, Helper};
use super::requested::requested;
use super::snapshots;
use crate::build_inputs::BuildInputs;
use crate::formatting::differs_only_in_format;
use crate::glob::Globs;
use crate::inline;
use crate::manifests::Manifest;
use crate::paths::{join, module_name, parent};
use crate::roles::{Language, language};
use crate::tools::{ANALYSERS, FORMATTERS};

pub fn overrides(
    change: &Change,
    protected: &[String],
    unprotect: &Globs,
) -> BTreeMap<String, Content> {
    let requested = requested(change);
    let runs_old_tests = change.reach.may_run_tests() && !requested.is_whole_check;
    let has_tests = |language| runs_old_tests && change.has_tests(language);
    let open = || {
        let roles = change.roles.iter().map(|(path, role)| (*path, *role));
        roles.filter(|(path, _)| !unprotect.matches(path) && !requested.files.contains(path))
    };

    let mut overrides: BTreeMap<_, _> =
        protected.iter().map(|path| (path.clone(), Content::Persons)).collect();
    for (path, role) in open() {
        let is_added = change.is_added(path);
        let content = match role {
            Role::Reached => Some(Content::Persons),
            Role::TestData => (runs_old_tests && !is_added).then_some(Content::Persons),
            Role::Runner(language)
                if is_added && !change.roles.values().any(|it| *it == Role::Test(language)) =>
            {
                runs_old_tests.then_some(Content::Persons)
            }
            // With no tests of the person's in a language, those in it are the run's to write.
            Role::Test(language) | Role::Runner(language) if is_added => {
                has_tests(language).then_some(Content::Persons)
            }
            Role::Test(language) if change.is_placeholder(path) => {
                has_tests(language).then_some(Content::Persons)
            }
            Role::Test(_) | Role::Runner(_) => runs_old_tests.then_some(Content::Persons),
            Role::Source if runs_old_tests => source_file(change, path),
            Role::Source | Role::Manifest(_) => None,
        };
        if let Some(content) = content.filter(|content| !is_only_reformatted(change, path, content))
        {
            overrides.entry(path.to_owned()).or_insert(content);
        }
    }

    let orphans: Vec<_> = open()
        .filter(|(path, _)| snapshots::is_orphaned(change, path, &overrides))
        .map(|(path, _)| (path.to_owned(), Content::Persons))
        .collect();
    overrides.extend(orphans);

    let is_removed = |(path, content): (&String, &Content)| {
        (*content == Content::Persons && change.is_added(path)).then(|| path.clone())
    };
    let removed: BTreeSet<_> = overrides.iter().filter_map(is_removed).collect();
    let inputs = BuildInputs { person: change.person, run: change.run, removed: &removed };
    for (path, role) in open() {
        let Role::Manifest(manifest) = role else { continue };
        // A requested test may need its own lines in a build file.
        if manifest == Manifest::CMake && requested.is_whole_check {
            continue;
        }
        let has_tests = manifest.language().is_some_and(has_tests);
        let reach = &change.reach;
        let is_followed = matches!(manifest, Manifest::Make | Manifest::CMake)
            || reach.package_scripts.contains_key(path);
        if !(has_tests || is_followed || reach.uses(ANALYSERS) || reach.uses("clippy")) {
            continue;
        }
        if let Some(content) = merged_manifest(change, path, manifest, has_tests, &inputs) {
            overrides.entry(path.to_owned()).or_insert(content);
        }
    }
    overrides
}

fn merged_manifest(
    change: &Change,
    path: &str,
    manifest: Manifest,
    has_tests: bool,
    inputs: &BuildInputs,
) -> Option<Content> {
    if !change.run.has(path) {
        // A deleted manifest comes back with only its deciding parts, where it can be split.
        let emptied = if manifest == Manifest::PackageJson { "{}" } else { "" };
        let person = change.person.text(path).unwrap_or_default();
        let merged = manifest.merge(path, [&person, emptied], &change.reach, has_tests, inputs);
        return (merged.as_deref() != Some(emptied)).then_some(Content::Persons);
    }
    let (Some(person), Some(run)) = (change.person.text_or_empty(path), change.run.text(path))
    else {
        return Some(Content::Persons);
    };
    match manifest.merge(path, [&person, &run], &change.reach, has_tests, inputs) {
        Some(merged) => (merged != run).then(|| Content::Merged(merged.into_bytes())),
        None => Some(Content::Persons),
    }
}

/// A source file with the person's inline tests and assertion helpers, if the run's differ.
fn source_file(change: &Change, path: &str) -> Option<Content> {
    let inline = inline_tests(change, path);
    let with_helpers = || {
        let Helper::Functions(functions) = change.helper(path)? else { return None };
        let text = match &inline {
            Some(Content::Merged(bytes)) => String::from_utf8(bytes.clone()).ok()?,
            Some(Content::Persons) => return None,
            None => change.run.text(path)?,
        };
        let restored = helpers::restore(&functions, &text);
        (restored != text).then(|| Content::Merged(restored.into_bytes()))
    };
    with_helpers().or(inline)
}

/// A source file with the person's inline tests, if those differ from the run's.
fn inline_tests(change: &Change, path: &str) -> Option<Content> {
    let language = language(path).filter(|it| matches!(it, Language::Rust | Language::Python))?;
    let moved = moved(change, path);
    let person =
        change.person.text_or_empty(moved.filter(|_| change.is_added(path)).unwrap_or(path))?;
    if !change.run.has(path) {
        let had_tests = !inline::test_names(path, &person).is_empty();
        return (had_tests && moved.is_none() && runs_inline_tests(change, language))
            .then_some(Content::Persons);
    }
    let run = change.run.text(path)?;
    let mut merged = inline::splice(path, &person, &run).unwrap_or_else(|| run.clone());
    if language == Language::Rust {
        merged += &dropped_modules(change, path, &person, &merged);
    }
    (merged != run && runs_inline_tests(change, language))
        .then(|| Content::Merged(merged.into_bytes()))
}

/// Declarations for the Rust modules with tests that a file no longer declares, and that didn't move.
fn dropped_modules(change: &Change, path: &str, person: &str, merged: &str) -> String {
    let declared = |text: &str| -> BTreeSet<String> {
        let declaration =
            pattern!(r"(?m)^\s*(?:#\[.*\]\s*)?(?:pub(?:\(.*\))?\s+)?mod\s+(\w+)\s*[;{]");
        declaration.captures_iter(text).map(|found| found[1].to_owned()).collect()
    };
    let has_tests = |file: &str| {
        change.person.text(file).is_some_and(|text| !inline::test_names(file, &text).is_empty())
    };
    let held_tests = |module: &&String| {
        let folders = [path.trim_end_matches(".rs"), parent(path)];
        let files = folders.into_iter().flat_map(|folder| {
            [join(folder, &format!("{module}.rs")), join(folder, &format!("{module}/mod.rs"))]
        });
        files.flatten().any(|file| has_tests(&file) && moved(change, &file).is_none())
    };
    let (before, after) = (declared(person), declared(merged));
    before
        .difference(&after)
        .filter(held_tests)
        .map(|module| format!("\n#[cfg(test)]\nmod {module};\n"))
        .collect()
}

fn runs_inline_tests(change: &Change, language: Language) -> bool {
    change.has_tests(language) && (language == Language::Rust || change.runs_doctests())
}

/// The other path of a module that was moved: where an added one came from, or a deleted one went.
fn moved<'a>(change: &Change<'a>, path: &str) -> Option<&'a str> {
    let (here, there) = if change.is_added(path) {
        (change.run, change.person)
    } else {
        (change.person, change.run)
    };
    if there.has(path) {
        return None;
    }
    let others = || {
        change
            .roles
            .keys()
            .copied()
            .filter(|other| !here.has(other) && language(other) == language(path))
    };
    let names = inline::test_names(path, &here.text(path)?);
    let shares_a_test = |other: &&str| {
        !names.is_empty()
            && there.text(other).is_some_and(|text| {
                inline::test_names(other, &text).iter().any(|it| names.contains(it))
            })
    };
    others()
        .find(|other| module_name(other) == module_name(path))
        .or_else(|| others().find(shares_a_test))
}

/// Whether the check runs a formatter, and the run did nothing to this file but format it.
fn is_only_reformatted(change: &Change, path: &str, content: &Content) -> bool {
    let replacement = || match content {
        Content::Persons => change.person.text(path),
        Content::Merged(bytes) => String::from_utf8(bytes.clone()).ok(),
    };
    change.reach.uses(FORMATTERS)
        && replacement()
            .zip(change.run.text(path))
            .is_some_and(|(before, after)| differs_only_in_format(path, &before, &after))
}
