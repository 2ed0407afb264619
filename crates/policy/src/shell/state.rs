//! The folders and variable values that the shell may have at one point of a line.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::rc::Rc;

use crate::words::UNKNOWN;

/// The possible values of a variable, a word or a command's output. The list is never empty.
pub(super) type Values = Vec<String>;

pub(super) fn unknown() -> Values {
    vec![UNKNOWN.into()]
}

/// Returns the fuel needed to handle a text of this many bytes.
pub(super) fn cost(bytes: usize) -> usize {
    1 + bytes / 64
}

pub(super) fn cost_of(values: &Values) -> usize {
    values.iter().map(|value| cost(value.len())).sum()
}

const MAX_FOLDERS: usize = 16;

#[derive(Clone)]
pub(super) struct State {
    /// The folders that the shell may be in. `None` is an unknown folder.
    pub cwds: Vec<Option<PathBuf>>,
    /// The folders that `cd -` and `popd` may return to.
    pub earlier: Vec<Option<PathBuf>>,
    /// The variables are shared, since a state is copied at every branch and seldom changed.
    variables: Rc<BTreeMap<String, Variable>>,
}

#[derive(Clone, PartialEq, Eq)]
pub(super) struct Variable {
    pub values: Rc<Values>,
    /// The line may not have set it, which leaves it empty or as the environment has it.
    pub may_be_unset: bool,
}

impl State {
    pub fn new(cwd: PathBuf) -> Self {
        Self { cwds: vec![Some(cwd)], earlier: Vec::new(), variables: Rc::default() }
    }

    pub fn get(&self, name: &str) -> Option<&Variable> {
        self.variables.get(name)
    }

    pub fn set(&mut self, name: &str, values: Values) {
        self.restore(name, Some(Variable { values: Rc::new(values), may_be_unset: false }));
    }

    pub fn restore(&mut self, name: &str, variable: Option<Variable>) {
        let variables = Rc::make_mut(&mut self.variables);
        match variable {
            Some(variable) => variables.insert(name.to_owned(), variable),
            None => variables.remove(name),
        };
    }

    /// A new shell only has the variables that were exported, which is not tracked.
    pub fn enter_new_shell(&mut self) {
        Rc::make_mut(&mut self.variables)
            .values_mut()
            .for_each(|variable| variable.may_be_unset = true);
    }

    /// Returns the fuel needed to copy or merge this state.
    pub fn weight(&self) -> usize {
        self.variables.len() + self.cwds.len()
    }

    /// Adds the possibilities of another branch. Returns the fuel that it took.
    pub fn merge(&mut self, other: &Self) -> usize {
        add_folders(&mut self.cwds, &other.cwds);
        add_folders(&mut self.earlier, &other.earlier);
        if Rc::ptr_eq(&self.variables, &other.variables) {
            return 0;
        }
        let mut work = other.weight() + self.weight();
        let variables = Rc::make_mut(&mut self.variables);
        for (name, ours) in variables.iter_mut() {
            ours.may_be_unset |= other.get(name).is_none_or(|theirs| theirs.may_be_unset);
        }
        for (name, theirs) in other.variables.iter() {
            let ours = variables
                .entry(name.clone())
                .or_insert_with(|| Variable { may_be_unset: true, ..theirs.clone() });
            if !Rc::ptr_eq(&ours.values, &theirs.values) {
                let mut both: Values = ours.values.iter().chain(&*theirs.values).cloned().collect();
                work += cost_of(&both);
                both.sort();
                both.dedup();
                ours.values = Rc::new(both);
            }
        }
        work
    }
}

pub(super) fn add_folders(folders: &mut Vec<Option<PathBuf>>, more: &[Option<PathBuf>]) {
    for folder in more {
        let folder =
            folder.clone().filter(|_| folders.len() < MAX_FOLDERS || folders.contains(folder));
        if !folders.contains(&folder) {
            folders.push(folder);
        }
    }
}
