//! Follows `make` and `just` through their targets.

use std::collections::BTreeSet;

use super::walker::{Place, Walker, known_path, operands, option_values};
use crate::make::{Item, Makefile, Usage, parse};
use crate::paths::{join, parent};

const MAX_TARGETS: usize = 2000;

impl Walker<'_> {
    pub fn make(&mut self, program: &str, args: &[String], place: &Place) {
        let mut place = place.clone();
        for word in option_values(args, "-C --directory") {
            place.folder = self.enter(word, &place).unwrap_or_default();
        }
        let mut names = option_values(args, "-f --file --justfile");
        if names.is_empty() {
            names = if program == "just" {
                vec!["justfile", "Justfile", ".justfile"]
            } else {
                vec!["GNUmakefile", "makefile", "Makefile"]
            };
        }
        let candidates: Vec<_> =
            names.iter().filter_map(|name| join(&place.folder, name)).collect();
        let Some(index) = candidates.iter().position(|path| self.person.has(path)) else {
            // Where CMake writes the Makefile, one that the run committed isn't its to make.
            if self.person.has("CMakeLists.txt") {
                self.reach.shadowing.extend(candidates);
            } else {
                self.reach.runs_new_script |= candidates.iter().any(|path| self.run.has(path));
            }
            self.reach.runs_unknown = true;
            return;
        };
        self.reach.shadowing.extend(candidates[..index].iter().cloned());
        place.script = candidates[index].clone();

        let (mut makefile, mut paths) = (Makefile::default(), Vec::new());
        let mut usage = self.reach.makefiles.get(&place.script).cloned().unwrap_or_default();
        self.load(&place.script, &place, &mut makefile, &mut paths, &mut usage);
        let mut goals = operands(args, "-C --directory -f --file --justfile");
        goals.retain(|goal| !goal.contains('=') && goal.parse::<u32>().is_err());
        let mut goals: Vec<_> = goals.into_iter().map(str::to_owned).collect();
        if goals.is_empty() {
            goals.extend(default_goal(&makefile, &mut usage));
        }
        let mut seen = BTreeSet::new();
        for goal in goals {
            if !self.target(&goal, &makefile, &place, &mut usage, &mut seen) {
                self.reach.runs_new_script = true;
            }
        }
        for path in paths {
            self.reach.named.insert(path.clone());
            let known = self.reach.makefiles.entry(path).or_default();
            known.targets.extend(usage.targets.iter().cloned());
            known.variables.extend(usage.variables.iter().cloned());
        }
    }

    fn load(
        &mut self,
        path: &str,
        place: &Place,
        makefile: &mut Makefile,
        paths: &mut Vec<String>,
        usage: &mut Usage,
    ) {
        if paths.iter().any(|loaded| loaded == path) {
            return;
        }
        paths.push(path.to_owned());
        for item in parse(path, &self.person.text(path).unwrap_or_default()) {
            makefile.items.push(item.clone());
            let Item::Directive(line) = item else { continue };
            let line = makefile.expand(&line, usage);
            if let Some(found) = pattern!(r"^\s*ifn?def\s+(\w+)").captures(&line) {
                usage.variables.insert(found[1].to_owned());
            }
            let Some(found) = pattern!(r"^\s*([-s]?include|import)\s+(.*)").captures(&line) else {
                continue;
            };
            for word in found[2].split_whitespace().map(|word| word.trim_matches(['\'', '"'])) {
                if &found[1] != "include" {
                    self.reach.shadowing.extend(known_path(word, place));
                }
                for included in self.resolve(word, place) {
                    self.load(&included, place, makefile, paths, usage);
                }
            }
        }
    }

    /// Follows the rules for a target, and says whether there are any.
    fn target(
        &mut self,
        goal: &str,
        makefile: &Makefile,
        place: &Place,
        usage: &mut Usage,
        seen: &mut BTreeSet<String>,
    ) -> bool {
        if seen.len() > MAX_TARGETS || !seen.insert(goal.to_owned()) {
            return true;
        }
        let mut found = false;
        for item in &makefile.items {
            let Item::Rule { targets, prerequisites, recipe } = item else { continue };
            let names = makefile.expand(targets, &mut Usage::default());
            let Some(stem) = names.split_whitespace().find_map(|name| matched_stem(name, goal))
            else {
                continue;
            };
            // A rule such as `%: %.c` would otherwise apply to its own prerequisite without end.
            if names == "%" && goal.contains('.') {
                continue;
            }
            found = true;
            makefile.expand(targets, usage);
            usage.targets.extend([targets.clone(), goal.to_owned()]);
            let prerequisites = makefile.expand(prerequisites, usage).replace('%', stem);
            let prerequisites: Vec<_> =
                prerequisites.split_whitespace().filter(|word| *word != "|").collect();
            for word in &prerequisites {
                self.reach.named.extend(self.resolve(word, place));
                self.target(word, makefile, place, usage, seen);
            }
            if let Some(path) = known_path(goal, place).filter(|_| !recipe.is_empty()) {
                self.reach.made_folders.extend([parent(&path).to_owned()]);
                // A file of this name would make the target look up to date.
                self.reach.shadowing.insert(path);
            }
            for line in recipe {
                let line = makefile.expand(&line.replace("$(@D)", parent(goal)), usage);
                let line = line
                    .replace("$@", goal)
                    .replace("$<", prerequisites.first().unwrap_or(&""))
                    .replace("$^", &prerequisites.join(" "));
                self.script(
                    line.trim_start_matches(['\t', ' ', '@', '-', '+']),
                    &mut place.clone(),
                );
            }
        }
        found
    }
}

/// What `%` stands for if a rule's target matches the goal.
fn matched_stem<'a>(target: &str, goal: &'a str) -> Option<&'a str> {
    match target.split_once(['%', '*']) {
        Some((start, end)) => goal.strip_prefix(start)?.strip_suffix(end),
        None => (target.trim_start_matches('@') == goal).then_some(""),
    }
}

fn default_goal(makefile: &Makefile, usage: &mut Usage) -> Option<String> {
    let chosen = makefile.expand("$(.DEFAULT_GOAL)", usage);
    let first = makefile.items.iter().find_map(|item| match item {
        Item::Rule { targets, .. } if !targets.starts_with('.') && !targets.contains('%') => {
            Some(makefile.expand(targets, usage))
        }
        _ => None,
    });
    chosen
        .split_whitespace()
        .chain(first.iter().flat_map(|it| it.split_whitespace()))
        .next()
        .map(str::to_owned)
}
