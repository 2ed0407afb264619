//! The person's code under the run's tests, which shows whether the new tests test the change.

use std::collections::BTreeMap;

use super::change::{Change, Content, Role};
use crate::inline;
use crate::paths::{extension, module_name};
use crate::roles::{Language, language, lists_dependencies};
use crate::test_names::test_names;
use crate::tree::Files;

pub fn overrides(change: &Change) -> BTreeMap<String, Content> {
    let sources = change
        .roles
        .iter()
        .filter(|(path, role)| **role == Role::Source && !lists_dependencies(path));
    let content = |path: &str| {
        with_new_tests(change, path)
            .map_or(Content::Persons, |text| Content::Merged(text.into_bytes()))
    };
    sources.map(|(path, _)| (path.to_string(), content(path))).collect()
}

/// The person's source file with the run's inline tests, if either has any.
fn with_new_tests(change: &Change, path: &str) -> Option<String> {
    let is_rust = extension(path) == "rs";
    if !is_rust && (extension(path) != "py" || change.is_added(path)) {
        return None;
    }
    let (person, run) = (change.person.text_or_empty(path)?, change.run.text(path)?);
    let mut text = inline::splice(path, &run, &person).unwrap_or_else(|| person.clone());
    // The tests of a new Rust module run only if its parent declares it.
    for added in
        change.roles.keys().filter(|it| is_rust && change.is_added(it) && extension(it) == "rs")
    {
        let module = module_name(added);
        let declaration = format!("mod {module};");
        let has_tests = || {
            change.run.text(added).is_some_and(|text| !inline::test_names(added, &text).is_empty())
        };
        if run.contains(&declaration) && !text.contains(&declaration) && has_tests() {
            text += &format!("\n#[cfg(test)]\n{declaration}\n");
        }
    }
    (text != person).then_some(text)
}

/// The tests that the run's changed files have beyond the person's. One that only moved isn't new.
pub fn new_tests(change: &Change) -> Vec<String> {
    let names = |files: &Files| -> Vec<String> {
        let in_file = |(path, role): (&&str, &Role)| match (role, language(path)?) {
            (Role::Source, Language::Rust | Language::Python) => {
                Some(inline::test_names(path, &files.text(path)?))
            }
            (Role::Test(_) | Role::Reached, _) => Some(test_names(path, &files.text(path)?)),
            _ => None,
        };
        change.roles.iter().filter_map(in_file).flatten().collect()
    };
    let mut old = names(change.person);
    let mut new = names(change.run);
    new.retain(|name| {
        old.iter().position(|it| it == name).map(|index| old.swap_remove(index)).is_none()
    });
    new
}
