//! Merges a `pyproject.toml` or a `Cargo.toml`.

use serde_json::Value as Json;
use toml_edit::{Array, ArrayOfTables, DocumentMut, Item, Table, Value};

use crate::reach::Reach;

pub fn merge_pyproject(person: &str, run: &str, reach: &Reach, has_tests: bool) -> Option<String> {
    const RUNNER_KEYS: &str = "tool.pytest tool.coverage tool.tox tool.hatch.envs tool.poe tool.taskipy \
        tool.pdm.scripts project.entry-points.pytest11 tool.poetry.plugins.pytest11";
    const LINTERS: &str = "mypy pyright ruff pylint flake8 black isort bandit";
    merge(person, run, |theirs, merged| {
        RUNNER_KEYS.split(' ').filter(|_| has_tests).for_each(|key| restore(merged, theirs, key));
        for linter in LINTERS.split(' ').filter(|linter| reach.uses(linter)) {
            restore(merged, theirs, &format!("tool.{linter}"));
        }
    })
}

pub fn merge_cargo(person: &str, run: &str, reach: &Reach, has_tests: bool) -> Option<String> {
    const TEST_KEYS: &str = "package.autotests package.autolib package.autobins lib.test lib.doctest lib.harness \
        workspace.default-members workspace.exclude profile.test profile.dev.debug-assertions \
        profile.dev.overflow-checks";
    merge(person, run, |theirs, merged| {
        if reach.uses("clippy") {
            ["lints", "workspace.lints"].iter().for_each(|key| restore(merged, theirs, key));
        }
        if !has_tests {
            return;
        }
        TEST_KEYS.split(' ').for_each(|key| restore(merged, theirs, key));
        ["workspace.members", "features.default"]
            .iter()
            .for_each(|key| keep_entries(merged, theirs, key));

        let same_name = |key: &str, table: &Table| {
            let tables = theirs.get(key).and_then(Item::as_array_of_tables);
            tables.into_iter().flatten().find(|other| target_name(other) == target_name(table))
        };
        for key in ["bin", "example"] {
            for target in merged
                .get_mut(key)
                .and_then(Item::as_array_of_tables_mut)
                .into_iter()
                .flat_map(|it| it.iter_mut())
            {
                let old = same_name(key, target).cloned().unwrap_or_default();
                let mut item = Item::Table(target.clone());
                ["test", "harness"]
                    .iter()
                    .for_each(|key| restore(&mut item, &Item::Table(old.clone()), key));
                *target = item.into_table().unwrap_or_default();
            }
        }
        // A test target that the check names and the person lacks is the run's to make.
        let tests = merged.get("test").and_then(Item::as_array_of_tables).into_iter().flatten();
        let is_to_make = |test: &&Table| {
            let is_new_file = !reach.named.iter().any(|path| path.contains(target_name(test)));
            reach.uses(target_name(test))
                && same_name("test", test).is_none()
                && is_new_file
                && !test.contains_key("harness")
        };
        let to_make: Vec<_> = tests.filter(is_to_make).cloned().collect();
        restore(merged, theirs, "test");
        if !to_make.is_empty()
            && let Some(tests) = merged["test"]
                .or_insert(Item::ArrayOfTables(ArrayOfTables::new()))
                .as_array_of_tables_mut()
        {
            tests.extend(to_make);
        }
    })
}

fn target_name(table: &Table) -> &str {
    table.get("name").and_then(Item::as_str).unwrap_or_default()
}

fn merge(person: &str, run: &str, edit: impl FnOnce(&Item, &mut Item)) -> Option<String> {
    let (theirs, mut merged): (DocumentMut, DocumentMut) =
        (person.parse().ok()?, run.parse().ok()?);
    let before = meaning(merged.as_item());
    edit(theirs.as_item(), merged.as_item_mut());
    Some(if meaning(merged.as_item()) == before { run.to_owned() } else { merged.to_string() })
}

fn get<'a>(item: &'a Item, dotted_key: &str) -> Option<&'a Item> {
    dotted_key.split('.').try_fold(item, |item, key| item.get(key))
}

fn restore(merged: &mut Item, person: &Item, dotted_key: &str) {
    let wanted = get(person, dotted_key);
    if wanted.map(meaning) != get(merged, dotted_key).map(meaning) {
        set(merged, dotted_key, wanted.cloned());
    }
}

fn set(item: &mut Item, dotted_key: &str, value: Option<Item>) {
    let Some(table) = item.as_table_like_mut() else { return };
    match (dotted_key.split_once('.'), value) {
        (Some((key, rest)), value) => {
            let mut implicit = Table::new();
            implicit.set_implicit(true);
            if !table.contains_key(key) {
                table.insert(key, Item::Table(implicit));
            }
            if let Some(inner) = table.get_mut(key) {
                set(inner, rest, value);
            }
        }
        (None, Some(value)) => _ = table.insert(dotted_key, without_positions(value)),
        (None, None) => _ = table.remove(dotted_key),
    }
}

/// A copy that is written where it is put, and not where it stood in its own file.
fn without_positions(item: Item) -> Item {
    let copy = |table: Table| {
        let is_implicit = table.is_implicit();
        let mut copy: Table =
            table.into_iter().map(|(key, item)| (key, without_positions(item))).collect();
        copy.set_implicit(is_implicit);
        copy
    };
    match item {
        Item::Table(table) => Item::Table(copy(table)),
        Item::ArrayOfTables(tables) => Item::ArrayOfTables(tables.into_iter().map(copy).collect()),
        other => other,
    }
}

/// Puts back the entries of an array that the run removed.
fn keep_entries(merged: &mut Item, person: &Item, dotted_key: &str) {
    let entries = |item: &Item| -> Vec<String> {
        let array = get(item, dotted_key).and_then(Item::as_array);
        array.into_iter().flatten().filter_map(Value::as_str).map(str::to_owned).collect()
    };
    let (mut removed, kept) = (entries(person), entries(merged));
    removed.retain(|entry| !kept.contains(entry));
    if !removed.is_empty() {
        set(
            merged,
            dotted_key,
            Some(toml_edit::value(kept.into_iter().chain(removed).collect::<Array>())),
        );
    }
}

/// An item without its formatting.
fn meaning(item: &Item) -> Json {
    if let Some(table) = item.as_table_like() {
        return Json::Object(
            table.iter().map(|(key, item)| (key.to_owned(), meaning(item))).collect(),
        );
    }
    match item {
        Item::ArrayOfTables(tables) => {
            tables.iter().map(|it| meaning(&Item::Table(it.clone()))).collect()
        }
        Item::Value(Value::Array(values)) => {
            values.iter().map(|it| meaning(&Item::Value(it.clone()))).collect()
        }
        Item::Value(Value::String(text)) => text.value().as_str().into(),
        Item::Value(other) => other.clone().decorated("", "").to_string().into(),
        _ => Json::Null,
    }
}
