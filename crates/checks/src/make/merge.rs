//! The run's Makefile, with the person's version of the rules and variables that the check reaches.

use super::syntax::{Item, Usage, parse};
use crate::build_inputs::BuildInputs;
use crate::paths::is_in;

/// Variables that change how every recipe runs.
const SPECIAL_VARIABLES: &str =
    "SHELL .SHELLFLAGS MAKEFLAGS GNUMAKEFLAGS .DEFAULT_GOAL .RECIPEPREFIX PATH MAKE";
/// Variables that make's built-in rules read.
const IMPLICIT_VARIABLES: &str = "CC CXX CFLAGS CXXFLAGS CPPFLAGS";

pub fn merge(path: &str, person: &str, run: &str, usage: &Usage, inputs: &BuildInputs) -> String {
    let (theirs, runs) = (parse(path, person), parse(path, run));
    let merger = Merger { usage, inputs, person: &theirs, run: &runs };
    let mut unpaired: Vec<_> = runs.iter().map(Some).collect();
    let mut pair = |item: &Item| {
        let index =
            unpaired.iter().position(|other| other.is_some_and(|other| key(other) == key(item)))?;
        unpaired[index].take().map(|other| (index, other))
    };
    let pairs: Vec<_> = theirs.iter().map(|item| (item, pair(item))).collect();

    let (mut merged, mut new_rules) = (Vec::new(), Vec::new());
    let mut add_from = |start: usize, merged: &mut Vec<Item>| {
        for item in
            unpaired[start..].iter().map_while(|item| *item).filter_map(|item| merger.added(item))
        {
            // A new rule goes last, where it can't become the default goal.
            if matches!(item, Item::Rule { .. }) { new_rules.push(item) } else { merged.push(item) }
        }
    };
    add_from(0, &mut merged);
    for (item, other) in pairs {
        merged.push(other.map_or_else(|| item.clone(), |(_, other)| merger.changed(item, other)));
        if let Some((index, _)) = other {
            add_from(index + 1, &mut merged);
        }
    }
    merged.extend(new_rules);
    let first_rule = |items: &[Item]| {
        items
            .iter()
            .find(|item| matches!(item, Item::Rule { targets, .. } if !targets.starts_with('.')))
            .cloned()
    };
    let sorted = |items: &[Item]| {
        let mut lines: Vec<_> = items.iter().map(Item::text).collect();
        lines.sort_by_key(|text| text.split([':', '=', ' ']).next().map(str::to_owned));
        lines
    };
    if sorted(&merged) == sorted(&runs)
        && first_rule(&merged) == first_rule(&runs)
        && directives(&merged) == directives(&runs)
    {
        return run.to_owned();
    }
    merged.iter().map(Item::text).collect()
}

/// Where the conditions and includes stand among the other items.
fn directives(items: &[Item]) -> Vec<usize> {
    (0..items.len()).filter(|index| matches!(items[*index], Item::Directive(_))).collect()
}

fn key(item: &Item) -> (u8, &str) {
    match item {
        Item::Rule { targets, .. } => (0, targets),
        Item::Variable { name, .. } => (1, name),
        Item::Directive(text) => (2, text),
    }
}

struct Merger<'a> {
    usage: &'a Usage,
    inputs: &'a BuildInputs<'a>,
    person: &'a [Item],
    run: &'a [Item],
}

impl Merger<'_> {
    fn decides(&self, item: &Item) -> bool {
        match item {
            Item::Rule { targets, .. } => {
                let is_special = |target: &str| {
                    target == "%" || pattern!(r"^\.[A-Z_]+$").is_match(target) && target != ".PHONY"
                };
                let mut each = targets.split_whitespace().chain([targets.as_str()]);
                each.any(|target| self.usage.targets.contains(target) || is_special(target))
            }
            Item::Variable { name, head, .. } => {
                self.usage.variables.contains(name)
                    || head.starts_with("export")
                    || is_in(name, SPECIAL_VARIABLES)
                    || is_in(name, IMPLICIT_VARIABLES)
            }
            Item::Directive(line) => !pattern!(r"^-include .*(\.d\)?|DEPS\))$").is_match(line),
        }
    }

    /// Whether a word is a build input, or a new variable that holds only such.
    fn accepts(&self, word: &str) -> bool {
        let Some(found) = pattern!(r"^\$[({](\w+)[)}]$").captures(word) else {
            return self.inputs.is_input(word);
        };
        let holds_inputs = |item: &Item| match item {
            Item::Variable { name, value, .. } if *name == found[1] => {
                value.split_whitespace().all(|word| self.inputs.is_input(word))
            }
            _ => true,
        };
        self.run.iter().chain(self.person).all(holds_inputs)
    }

    fn words(&self, person: &str, run: &str) -> String {
        let (old, new): (Vec<_>, Vec<_>) =
            (person.split_whitespace().collect(), run.split_whitespace().collect());
        let merged = self.inputs.merge(&old, &new, |word| self.accepts(word));
        let indent = &person[..person.len() - person.trim_start().len()];
        let starts_alike = !indent.contains('\t') || merged.first() == old.first();
        match () {
            () if merged == old || !starts_alike => person.to_owned(),
            () if merged == new => run.to_owned(),
            () => format!("{indent}{}", merged.join(" ")),
        }
    }

    fn changed(&self, person: &Item, run: &Item) -> Item {
        let mut merged = person.clone();
        match (&mut merged, run) {
            _ if !self.decides(person) && !self.decides(run) => return run.clone(),
            (Item::Variable { value, .. }, Item::Variable { value: new, .. }) => {
                *value = self.words(value, new)
            }
            (
                Item::Rule { prerequisites, recipe, .. },
                Item::Rule { prerequisites: new, recipe: lines, .. },
            ) => {
                *prerequisites = self.words(prerequisites, new);
                *recipe = self.recipe(recipe, lines);
            }
            _ => {}
        }
        merged
    }

    fn recipe(&self, person: &[String], run: &[String]) -> Vec<String> {
        let compiles = |line: &str| {
            pattern!(r"^\s*@?(\$[({](CC|CXX)[)}]|g?cc|[gc]\+\+|clang\S*) [^;&|`]*$").is_match(line)
        };
        let mut unpaired: Vec<_> = run.iter().collect();
        let mut merged = Vec::new();
        for line in person {
            let shared = |other: &str| {
                line.split_whitespace()
                    .filter(|word| other.split_whitespace().any(|it| it == *word))
                    .count()
            };
            let closest = (0..unpaired.len()).rev().max_by_key(|index| shared(unpaired[*index]));
            let paired = closest
                .filter(|index| shared(unpaired[*index]) > 0)
                .map(|index| unpaired.remove(index));
            merged.push(paired.map_or_else(|| line.clone(), |other| self.words(line, other)));
        }
        // A new line may compile a new source, ahead of the line that links it.
        unpaired.retain(|line| {
            compiles(line)
                && line.contains(" -c ")
                && !line.split_whitespace().any(|word| self.inputs.is_removed(word))
        });
        if let Some(index) = merged.iter().rposition(|line| compiles(line)) {
            merged.splice(index..index, unpaired.into_iter().cloned());
        }
        merged
    }

    fn added(&self, item: &Item) -> Option<Item> {
        let all_inputs = |text: &str| text.split_whitespace().all(|word| self.accepts(word));
        match item {
            _ if !self.decides(item) => Some(item.clone()),
            Item::Variable { name, head, value } if !is_in(name, SPECIAL_VARIABLES) => {
                let is_set = self.person.iter().any(|other| key(other) == key(item));
                let value = self.words("", value);
                (!value.is_empty() && (head.ends_with("+=") || !is_set)).then(|| Item::Variable {
                    name: name.clone(),
                    head: head.clone(),
                    value,
                })
            }
            Item::Rule { targets, prerequisites, recipe } => {
                let adds_inputs = !targets.starts_with('.')
                    && !prerequisites.is_empty()
                    && all_inputs(prerequisites);
                (recipe.is_empty() && adds_inputs).then(|| item.clone())
            }
            _ => None,
        }
    }
}
