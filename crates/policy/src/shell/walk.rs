//! Follows a parsed line, and records a step for each command that may run.

use std::path::{Path, PathBuf};

use super::expand::Arg;
use super::mentions::tokens;
use super::parse::{MAX_DEPTH, parse};
use super::state::{State, Values, add_folders, cost, cost_of, unknown};
use super::syntax::{Body, Command, Joint, Pipeline, Redirect, Script, Word};
use crate::floor;
use crate::paths::Paths;
use crate::site::Site;
use crate::step::{Access, Kind, Step};

/// The work that one line may take. A unit is a word, a path or 64 bytes of text.
const FUEL: usize = 100_000;
const STEP_COST: usize = 40;

pub(super) struct Walk<'a, 'disk> {
    pub site: &'a Site,
    pub paths: &'a mut Paths<'disk>,
    pub state: State,
    pub steps: Vec<Step>,
    /// Every folder that the line may enter.
    pub visited: Vec<Option<PathBuf>>,
    /// The command just followed may have failed to change folder.
    pub may_stay: bool,
    /// Wildcards may match a leading dot.
    pub dotglob: bool,
    /// Some path that is changed was only known in part.
    pub guessed: bool,
    fuel: usize,
    depth: usize,
}

impl<'a, 'disk> Walk<'a, 'disk> {
    pub fn new(cwd: &Path, site: &'a Site, paths: &'a mut Paths<'disk>) -> Self {
        Self {
            site,
            paths,
            state: State::new(cwd.to_owned()),
            steps: Vec::new(),
            visited: vec![Some(cwd.to_owned())],
            may_stay: false,
            dotglob: false,
            guessed: false,
            fuel: FUEL,
            depth: 0,
        }
    }

    pub fn is_spent(&self) -> bool {
        self.fuel == 0 || self.paths.is_spent()
    }

    /// Counts work, and says whether there was fuel for it.
    pub fn spend(&mut self, units: usize) -> bool {
        self.fuel = self.fuel.saturating_sub(units);
        !self.is_spent()
    }

    pub fn spend_on(&mut self, text: &str) -> bool {
        self.spend(cost(text.len()))
    }

    pub fn protected(&mut self) -> Vec<PathBuf> {
        floor::protected(self.site, self.paths)
    }

    pub fn record(&mut self, step: Step) {
        self.spend(STEP_COST + step.words.len().min(FUEL / 10));
        self.steps.push(step);
    }

    pub fn unreadable(&mut self, why: &'static str, text: &str) {
        if self.spend_on(text) {
            self.record(Step::new(Kind::Unreadable(why), tokens(text), Vec::new()));
        }
    }

    pub fn deeper(&mut self, follow: impl FnOnce(&mut Self) -> Values) -> Values {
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

    /// Follows something whose changes of folder and variables end with it.
    pub fn apart(&mut self, follow: impl FnOnce(&mut Self) -> Values) -> Values {
        let before = self.state.clone();
        let output = follow(self);
        self.state = before;
        output
    }

    /// Follows something that may or may not run.
    pub fn perhaps(&mut self, follow: impl FnOnce(&mut Self) -> Values) -> Values {
        let before = self.state.clone();
        let output = follow(self);
        self.merge(&before);
        output
    }

    fn merge(&mut self, other: &State) {
        let work = self.state.merge(other);
        self.spend(work);
    }

    pub fn enter(&mut self, folders: &[Option<PathBuf>]) {
        let left = std::mem::take(&mut self.state.cwds);
        add_folders(&mut self.state.earlier, &left);
        add_folders(&mut self.state.cwds, folders);
        add_folders(&mut self.visited, folders);
    }

    /// Follows shell text. Like all that follow something, it returns what that may print.
    pub fn line(&mut self, text: &str, input: &Values) -> Values {
        if !self.spend_on(text) {
            return unknown();
        }
        let (script, whole) = parse(text, self.depth / 2);
        let output = self.script(&script, input);
        if !whole {
            self.unreadable("the gate can't read this line as shell", text);
        }
        output
    }

    pub fn script(&mut self, script: &Script, input: &Values) -> Values {
        self.deeper(|walk| {
            let mut outputs = Vec::new();
            // How things stand if a chain of `&&` stops early.
            let mut stopped: Vec<State> = Vec::new();
            for (joint, pipeline) in script {
                if *joint != Joint::And {
                    stopped.drain(..).for_each(|state| walk.merge(&state));
                }
                let before = walk.state.clone();
                outputs.push(match joint {
                    Joint::Or => walk.perhaps(|walk| walk.pipeline(pipeline, input)),
                    _ => walk.pipeline(pipeline, input),
                });
                if std::mem::take(&mut walk.may_stay) || *joint == Joint::And {
                    stopped.push(before);
                }
                if walk.is_spent() {
                    break;
                }
            }
            stopped.iter().for_each(|state| walk.merge(state));
            outputs.retain(|output| output != &[""]);
            if outputs.is_empty() { vec![String::new()] } else { outputs.concat() }
        })
    }

    fn pipeline(&mut self, pipeline: &Pipeline, input: &Values) -> Values {
        let Some((last, others)) = pipeline.split_last() else { return unknown() };
        let mut piped = None;
        for command in others {
            piped = Some(self.apart(|walk| walk.command(command, piped.as_ref().unwrap_or(input))));
        }
        match piped {
            // zsh runs a pipeline's last command in the shell itself, and bash does not.
            Some(piped) => self.perhaps(|walk| walk.command(last, &piped)),
            None => self.command(last, input),
        }
    }

    fn command(&mut self, command: &Command, input: &Values) -> Values {
        if !self.spend(cost_of(input)) {
            return unknown();
        }
        let (redirection, given) = self.redirects(&command.redirects);
        let input = given.as_ref().unwrap_or(input);
        let first = self.steps.len();
        let output = self.body(&command.body, input);
        if let Some(mut step) = redirection {
            let own =
                self.steps[first..].last().filter(|_| matches!(command.body, Body::Simple { .. }));
            step.words = own.map(|own| own.words.clone()).unwrap_or_default();
            self.record(step);
        }
        output
    }

    fn body(&mut self, body: &Body, input: &Values) -> Values {
        match body {
            Body::Simple { assigns, words } => return self.simple(assigns, words, input),
            Body::Subshell(script) => return self.apart(|walk| walk.script(script, input)),
            Body::Group(script) => return self.script(script, input),
            Body::Words(words) => words.iter().for_each(|word| drop(self.values(word))),
            Body::Branches(scripts) => {
                scripts
                    .iter()
                    .for_each(|script| drop(self.perhaps(|walk| walk.script(script, input))));
            }
            Body::Loop { variable, body } => {
                if let Some((name, words)) = variable {
                    let values: Values =
                        self.commands(words).concat().iter().map(Arg::marked).collect();
                    self.assign(name, if values.is_empty() { unknown() } else { values });
                }
                // A second round starts in whichever folder the first may have ended.
                let folders = self.state.cwds.len();
                self.perhaps(|walk| walk.script(body, input));
                if self.state.cwds.len() != folders {
                    self.perhaps(|walk| walk.script(body, input));
                }
            }
        }
        unknown()
    }

    pub fn assign(&mut self, name: &str, values: Values) {
        self.spend(self.state.weight() / 4);
        self.dotglob |= name == "GLOBIGNORE";
        self.state.set(name, values);
    }

    fn simple(&mut self, assigns: &[(String, Word)], words: &[Word], input: &Values) -> Values {
        let commands = self.commands(words);
        let run = |walk: &mut Self| {
            let mut given = Vec::new();
            for (name, word) in assigns {
                let values = walk.values(word);
                given.extend(values.iter().filter_map(|value| Arg::setting(name, value)));
                walk.assign(name, values);
            }
            if words.is_empty() {
                return vec![String::new()];
            }
            let first = walk.steps.len();
            let output = walk.run_each(&commands, input);
            walk.hand_over(first, &given);
            output
        };
        // Variables before a command last only for it, but that command may be `cd`.
        if assigns.is_empty() || words.is_empty() { run(self) } else { self.perhaps(run) }
    }

    /// Runs each spelling that one command may have.
    pub fn run_each(&mut self, commands: &[Vec<Arg>], input: &Values) -> Values {
        let before = self.state.clone();
        let mut after = Vec::new();
        let mut output = Values::new();
        for args in commands {
            after.push(std::mem::replace(&mut self.state, before.clone()));
            output.extend(self.run(args, input));
        }
        after.iter().skip(1).for_each(|state| self.merge(state));
        if output.is_empty() { unknown() } else { output }
    }

    /// The step for the files that redirections open, and the input that they give.
    fn redirects(&mut self, redirects: &[Redirect]) -> (Option<Step>, Option<Values>) {
        let (mut touches, mut input) = (Vec::new(), None);
        for redirect in redirects {
            let (access, word) = match redirect {
                Redirect::Here(text) => {
                    input = text.get().map(|word| self.texts(word));
                    continue;
                }
                Redirect::Read(word) => (Access::Read, word),
                Redirect::Write(word) | Redirect::Duplicate(word) => (Access::Write, word),
            };
            if access == Access::Read
                && let Some(output) = self.process_output(word)
            {
                input = Some(output);
                continue;
            } else if access == Access::Read {
                input = Some(unknown());
            }
            for file in self.commands(std::slice::from_ref(word)).concat() {
                let descriptor =
                    file.text.bytes().all(|byte| byte.is_ascii_digit() || byte == b'-');
                if !(descriptor && matches!(redirect, Redirect::Duplicate(_))) {
                    touches.extend(self.touch(access, &file));
                }
            }
        }
        ((!touches.is_empty()).then(|| Step::new(Kind::Redirection, Vec::new(), touches)), input)
    }
}
