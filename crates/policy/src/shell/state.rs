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
    variables: Rc<BTreeMap<String, Rc<Values>>>,
}

impl State {
    pub fn new(cwd: PathBuf) -> Self {
        Self { cwds: vec![Some(cwd)], earlier: Vec::new(), variables: Rc::default() }
    }

    pub fn get(&self, name: &str) -> Option<&Values> {
        self.variables.get(name).map(Rc::as_ref)
    }

    pub fn set(&mut self, name: &str, values: Values) {
        Rc::make_mut(&mut self.variables).insert(name.to_owned(), Rc::new(values));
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
        let mut work = other.weight();
        for (name, theirs) in other.variables.iter() {
            let ours = Rc::make_mut(&mut self.variables)
                .entry(name.clone())
                .or_insert_with(|| Rc::clone(theirs));
            if !Rc::ptr_eq(ours, theirs) {
                let mut both: Values = ours.iter().chain(theirs.iter()).cloned().collect();
                work += cost_of(&both);
                both.sort();
                both.dedup();
                *ours = Rc::new(both);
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
