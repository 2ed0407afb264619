//! Walks conditions, loops and functions.

use std::rc::Rc;

use super::expand::Arg;
use super::state::{State, Values, unknown};
use super::syntax::{Script, Word};
use super::walker::Walker;

/// The rounds of a loop after which a variable that still changes counts as unknown.
const EXACT_ROUNDS: usize = 2;
const MAX_ROUNDS: usize = 4;

impl Walker<'_, '_> {
    pub fn conditional(
        &mut self,
        branches: &[(Script, Script)],
        otherwise: &Script,
        input: &Values,
    ) {
        let mut ends = Vec::new();
        for (condition, body) in branches {
            self.script(condition, input);
            let skipped = self.state.clone();
            self.script(body, input);
            ends.push(std::mem::replace(&mut self.state, skipped));
        }
        self.script(otherwise, input);
        ends.iter().for_each(|end| self.merge(end));
    }

    /// Walks a loop's body again for as long as a round changes what the next one would do.
    pub fn repeat(
        &mut self,
        variable: Option<&(String, Vec<Word>)>,
        body: &Script,
        input: &Values,
    ) {
        let variable = variable.map(|(name, words)| {
            let mut values: Values =
                self.commands(words).concat().iter().map(Arg::marked).collect();
            values.dedup();
            (name, if values.is_empty() { unknown() } else { values })
        });
        let repeated = std::mem::replace(&mut self.repeats, true);
        let first_filled = self.read_into.len();
        for round in 1..=MAX_ROUNDS {
            let (before, first_read) = (self.state.clone(), self.reads.len());
            self.branch(|walk| {
                variable.iter().for_each(|(name, values)| walk.assign(name, values.clone()));
                walk.script(body, input)
            });
            let mut carried = self.carried(&before, first_read);
            carried.retain(|name| variable.as_ref().is_none_or(|(own, _)| *own != name));
            let has_moved = round == 1 && self.state.cwds.len() != before.cwds.len();
            if carried.is_empty() && !has_moved || self.exhausted() {
                break;
            }
            if round >= EXACT_ROUNDS {
                self.may_assign(&carried, &unknown());
            }
        }
        let emptied = self.read_into.split_off(first_filled);
        self.may_assign(&emptied, &vec![String::new()]);
        self.repeats = repeated;
    }

    fn may_assign(&mut self, names: &[String], values: &Values) {
        self.branch(|walk| {
            names.iter().for_each(|name| walk.assign(name, values.clone()));
            Values::new()
        });
    }

    /// Returns the variables that a round has read, and has left with a value that it did not see.
    fn carried(&mut self, before: &State, first_read: usize) -> Vec<String> {
        self.spend((self.reads.len() - first_read) / 4);
        let reads = self.reads[first_read..].iter().filter(|(name, seen)| {
            let now = self.state.get(name);
            now != before.get(name)
                && now.map(|now| &now.values) != seen.as_ref().map(|seen| &seen.values)
        });
        let mut names: Vec<_> = reads.map(|(name, _)| name.clone()).collect();
        names.sort();
        names.dedup();
        names
    }

    /// A function's commands are judged where it is defined too, since a later line may call it.
    pub fn define(&mut self, name: &str, body: &Rc<Script>, input: &Values) {
        self.in_subshell(|walk| walk.script(body, input));
        if !self.functions.iter().any(|(_, known)| Rc::ptr_eq(known, body)) {
            self.functions.push((name.to_owned(), Rc::clone(body)));
        }
    }

    /// Walks each function that a command may call.
    pub fn call_functions(&mut self, argv: &[Arg], input: &Values) {
        let Some((program, args)) = argv.split_first() else { return };
        self.spend(self.functions.len() / 16);
        let called: Vec<_> =
            self.functions.extract_if(.., |(name, _)| *name == program.text).collect();
        for (_, body) in &called {
            let before = self.state.clone();
            self.set_arguments(args);
            self.branch(|walk| walk.script(body, input));
            for name in ["@", "1", "2", "3", "4", "5", "6", "7", "8", "9"] {
                self.state.restore(name, before.get(name).cloned());
            }
        }
        self.functions.extend(called);
    }
}
