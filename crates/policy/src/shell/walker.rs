//! The state of one line's analysis: the steps so far, the shell's state and the remaining fuel.

use std::path::{Path, PathBuf};
use std::rc::Rc;

use super::parse::MAX_DEPTH;
use super::state::{State, Values, Variable, add_folders, cost, unknown};
use super::syntax::Script;
use super::tokens::tokens;
use crate::floor;
use crate::paths::Resolver;
use crate::run::RunInfo;
use crate::step::{Step, StepKind};

/// The work that one line may take. A unit is a word, a path or 64 bytes of text.
const FUEL: usize = 100_000;
const STEP_COST: usize = 40;

pub(super) struct Walker<'a, 'disk> {
    pub run: &'a RunInfo,
    pub paths: &'a mut Resolver<'disk>,
    pub state: State,
    pub steps: Vec<Step>,
    /// Every folder that the line may enter.
    pub visited: Vec<Option<PathBuf>>,
    /// Whether the last command was a `cd` that may have failed.
    pub cd_may_fail: bool,
    /// Whether wildcards may match a leading dot.
    pub dotglob: bool,
    /// Whether some changed path or shell text is only partly known.
    pub partly_unknown: bool,
    /// Whether the current command may run more than once.
    pub repeats: bool,
    /// The variables that such commands have read, as they were then.
    pub reads: Vec<(String, Option<Variable>)>,
    /// The variables that `read` fills in such commands. It empties them at the end of its input.
    pub read_into: Vec<String>,
    /// The functions that the line defines, apart from those that are being called.
    pub functions: Vec<(String, Rc<Script>)>,
    /// Whether the line has added to git's stash so far, and whether it has taken from it.
    pub has_stashed: bool,
    pub has_unstashed: bool,
    fuel: usize,
    pub depth: usize,
}

impl<'a, 'disk> Walker<'a, 'disk> {
    pub fn new(cwd: &Path, run: &'a RunInfo, paths: &'a mut Resolver<'disk>) -> Self {
        Self {
            run,
            paths,
            state: State::new(cwd.to_owned()),
            steps: Vec::new(),
            visited: vec![Some(cwd.to_owned())],
            cd_may_fail: false,
            dotglob: false,
            partly_unknown: false,
            repeats: false,
            reads: Vec::new(),
            read_into: Vec::new(),
            functions: Vec::new(),
            has_stashed: false,
            has_unstashed: false,
            fuel: FUEL,
            depth: 0,
        }
    }

    pub fn exhausted(&self) -> bool {
        self.fuel == 0 || self.paths.exhausted()
    }

    /// Uses up fuel, and returns whether any is left.
    pub fn spend(&mut self, units: usize) -> bool {
        self.fuel = self.fuel.saturating_sub(units);
        !self.exhausted()
    }

    pub fn spend_on(&mut self, text: &str) -> bool {
        self.spend(cost(text.len()))
    }

    pub fn protected_paths(&mut self) -> Vec<PathBuf> {
        floor::protected_paths(self.run, self.paths)
    }

    pub fn record(&mut self, step: Step) {
        self.spend(STEP_COST + step.words.len().min(FUEL / 10));
        self.steps.push(step);
    }

    pub fn unreadable(&mut self, why: &'static str, text: &str) {
        if self.spend_on(text) {
            self.record(Step::new(StepKind::Unreadable(why), tokens(text), Vec::new()));
        }
    }

    pub fn nested(&mut self, follow: impl FnOnce(&mut Self) -> Values) -> Values {
        if self.depth >= 2 * MAX_DEPTH {
            self.fuel = 0;
        }
        if !self.spend(1) {
            return unknown();
        }
        self.depth += 1;
        let output = follow(self);
        self.depth -= 1;
        output
    }

    /// Runs `follow`, then discards its changes to the folder and the variables.
    pub fn in_subshell(&mut self, follow: impl FnOnce(&mut Self) -> Values) -> Values {
        let before = self.state.clone();
        let output = follow(self);
        self.state = before;
        output
    }

    /// Runs `follow` as a branch that may be skipped, so the earlier state stays possible.
    pub fn branch(&mut self, follow: impl FnOnce(&mut Self) -> Values) -> Values {
        let before = self.state.clone();
        let output = follow(self);
        self.merge(&before);
        output
    }

    pub fn merge(&mut self, other: &State) {
        let work = self.state.merge(other);
        self.spend(work);
    }

    pub fn enter(&mut self, folders: &[Option<PathBuf>]) {
        let left = std::mem::take(&mut self.state.cwds);
        add_folders(&mut self.state.earlier, &left);
        add_folders(&mut self.state.cwds, folders);
        add_folders(&mut self.visited, folders);
    }

    pub fn assign(&mut self, name: &str, values: Values) {
        self.spend(self.state.weight() / 4);
        self.dotglob |= name == "GLOBIGNORE";
        self.state.set(name, values);
    }
}
