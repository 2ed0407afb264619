//! Reads a Makefile or justfile into rules and variables. Both sides of a condition count.

use std::collections::BTreeSet;

use crate::paths::name;
use crate::shell::UNKNOWN;

#[derive(Clone, PartialEq)]
pub enum Item {
    Rule {
        targets: String,
        prerequisites: String,
        recipe: Vec<String>,
    },
    /// `head` is the line up to its value, as in `export CFLAGS +=`.
    Variable {
        name: String,
        head: String,
        value: String,
    },
    /// An include, a condition, a `define` or anything else.
    Directive(String),
}

impl Item {
    pub fn text(&self) -> String {
        match self {
            Self::Rule { targets, prerequisites, recipe } => {
                let lines: String = recipe.iter().map(|line| format!("{line}\n")).collect();
                format!("{targets}:{prerequisites}\n{lines}")
            }
            Self::Variable { head, value, .. } => format!("{head} {value}\n"),
            Self::Directive(line) => format!("{line}\n"),
        }
    }
}

pub fn parse(path: &str, text: &str) -> Vec<Item> {
    let is_just = name(path).to_lowercase().ends_with("justfile");
    let variable =
        pattern!(r"^\s*((?:export\s+|override\s+)*([\w.-]+)\s*(?::{1,3}|[+?!])?=)\s*(.*)$");
    let joined = pattern!(r"[ \t]*\\\n\s*").replace_all(text, " ");
    let (mut items, mut lines) = (Vec::new(), joined.lines());
    while let Some(line) = lines.next() {
        let is_indented = line.starts_with('\t') || is_just && line.starts_with(' ');
        let is_condition = pattern!(r"^\s*(ifn?eq|ifn?def|else|endif)\b").is_match(line);
        if line.trim().is_empty() || line.trim_start().starts_with('#') && !(is_just && is_indented)
        {
            continue;
        }
        if let Some(Item::Rule { recipe, .. }) = items.last_mut()
            && (is_indented || is_condition)
        {
            recipe.push(line.to_owned());
        } else if line.starts_with("define ") {
            let body: Vec<_> = lines.by_ref().take_while(|line| line.trim() != "endef").collect();
            items.push(Item::Directive(format!("{line}\n{}\nendef", body.join("\n"))));
        } else if let Some(found) = variable.captures(line) {
            let value = without_comment(&found[3]).to_owned();
            items.push(Item::Variable { name: found[2].into(), head: found[1].into(), value });
        } else if let Some(found) = pattern!(r"^((?:\$\([^)]*\)|[^:#])+):(.*)$").captures(line)
            && !is_condition
            && !found[2].starts_with('=')
        {
            let (prerequisites, recipe) = match without_comment(&found[2]).split_once(';') {
                Some((prerequisites, command)) => (prerequisites, vec![format!("\t{command}")]),
                None => (without_comment(&found[2]), Vec::new()),
            };
            let (targets, prerequisites) = (found[1].trim().into(), prerequisites.into());
            items.push(Item::Rule { targets, prerequisites, recipe });
        } else {
            items.push(Item::Directive(line.to_owned()));
        }
    }
    items
}

fn without_comment(text: &str) -> &str {
    text.split_once(" #").map_or(text, |(text, _)| text).trim_end()
}

/// The rules and variables that a check reaches.
#[derive(Clone, Default)]
pub struct Usage {
    /// Targets that have a rule, both expanded and as the rule spells them.
    pub targets: BTreeSet<String>,
    /// Variables that are read, whether or not they are set.
    pub variables: BTreeSet<String>,
}

/// A Makefile together with those that it includes.
#[derive(Default)]
pub struct Makefile {
    pub items: Vec<Item>,
}

impl Makefile {
    /// Replaces variables by their values, and notes their names in `usage`.
    pub fn expand(&self, text: &str, usage: &mut Usage) -> String {
        const MAX_ROUNDS: usize = 12;
        const MAX_LENGTH: usize = 1 << 16;
        let innermost = pattern!(r"\$[({]([^$(){}]*)[)}]|\{\{\s*(\w+)\s*\}\}");
        // `$$` is the shell's dollar, and is hidden until the end.
        let mut text = text.to_owned();
        for _ in 0..MAX_ROUNDS {
            text = text.replace("$$", "\u{2}");
            if text.len() > MAX_LENGTH || !innermost.is_match(&text) {
                break;
            }
            let value = |found: &regex::Captures| {
                self.evaluate(found.get(1).or(found.get(2)).map_or("", |it| it.as_str()), usage)
            };
            text = innermost.replace_all(&text, value).into_owned();
        }
        text.replace('\u{2}', "$")
    }

    fn evaluate(&self, reference: &str, usage: &mut Usage) -> String {
        if let Some((function, arguments)) = reference.split_once(' ') {
            return match function {
                "wildcard" | "sort" | "strip" => arguments.to_owned(),
                "call" => format!("$({})", arguments.split(',').next().unwrap_or_default()),
                "patsubst" => arguments.split(',').nth(1).unwrap_or_default().replace('%', "*"),
                _ => UNKNOWN.into(),
            };
        }
        let (name, substitution) = reference.split_once(':').unwrap_or((reference, ""));
        usage.variables.insert(name.to_owned());
        let values = self.items.iter().filter_map(|item| match item {
            Item::Variable { name: defined, value, .. } if defined == name => {
                Some(value.trim_matches('"'))
            }
            Item::Directive(text) => text
                .strip_prefix("define ")?
                .strip_prefix(name)?
                .strip_prefix('\n')?
                .strip_suffix("endef"),
            _ => None,
        });
        let value = values.collect::<Vec<_>>().join(" ");
        match (name, substitution.split_once('=')) {
            ("MAKE", _) => "make".into(),
            ("CURDIR" | "PWD", _) => ".".into(),
            ("CC" | "CXX", _) if value.is_empty() => "cc".into(),
            (_, Some((from, to))) if !from.is_empty() => value.replace(from, to),
            _ => value,
        }
    }
}
