//! Walks a parsed line, and records a step for each command that may run.

use super::expand::Arg;
use super::parse::parse;
use super::state::{State, Values, cost_of, unknown};
use super::syntax::{Body, Command, Connector, Pipeline, Redirect, Script, Word};
use super::walker::Walker;
use crate::step::{Access, Step, StepKind};

impl Walker<'_, '_> {
    /// Parses and walks shell text. Like the other walking methods, it returns the possible output.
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
        self.nested(|walk| {
            let mut outputs = Vec::new();
            // The states in which a chain of `&&` may stop early.
            let mut stopped: Vec<State> = Vec::new();
            for (connector, pipeline) in script {
                if *connector != Connector::And {
                    stopped.drain(..).for_each(|state| walk.merge(&state));
                }
                let before = walk.state.clone();
                outputs.push(match connector {
                    Connector::Or => walk.branch(|walk| walk.pipeline(pipeline, input)),
                    _ => walk.pipeline(pipeline, input),
                });
                if std::mem::take(&mut walk.cd_may_fail) || *connector == Connector::And {
                    stopped.push(before);
                }
                if walk.exhausted() {
                    break;
                }
            }
            stopped.iter().for_each(|state| walk.merge(state));
            outputs.retain(|output| output != &[""]);
            walk.in_turn(outputs, script)
        })
    }

    /// Returns what a script prints, from what each of its pipelines may print.
    fn in_turn(&mut self, outputs: Vec<Values>, script: &Script) -> Values {
        let has_alternatives = script.iter().any(|(connector, _)| *connector == Connector::Or);
        if outputs.len() < 2 || has_alternatives || outputs.iter().any(|output| output.len() > 1) {
            return if outputs.is_empty() { vec![String::new()] } else { outputs.concat() };
        }
        let each = outputs.concat();
        self.spend(cost_of(&each));
        // Not every program's output is known to end in a line break, or not to.
        let lines =
            each.iter().map(|text| text.trim_end_matches('\n')).collect::<Vec<_>>().join("\n");
        let is_known = each[..each.len() - 1].iter().all(|text| text.ends_with('\n'));
        [lines].into_iter().chain((!is_known).then(|| each.concat())).chain(each.clone()).collect()
    }

    fn pipeline(&mut self, pipeline: &Pipeline, input: &Values) -> Values {
        let Some((last, others)) = pipeline.split_last() else { return unknown() };
        let mut piped = None;
        for command in others {
            piped = Some(
                self.in_subshell(|walk| walk.command(command, piped.as_ref().unwrap_or(input))),
            );
        }
        match piped {
            // zsh runs a pipeline's last command in the shell itself, and bash does not.
            Some(piped) => self.branch(|walk| walk.command(last, &piped)),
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
            Body::Subshell(script) => {
                return self.in_subshell(|walk| walk.script(script, input));
            }
            Body::Group(script) => return self.script(script, input),
            Body::Words(words) => words.iter().for_each(|word| drop(self.values(word))),
            Body::Branches(scripts) => {
                scripts
                    .iter()
                    .for_each(|script| drop(self.branch(|walk| walk.script(script, input))));
            }
            Body::If(branches, otherwise) => self.conditional(branches, otherwise, input),
            Body::Function { name, body } => self.define(name, body, input),
            Body::Loop { variable, body } => self.repeat(variable.as_ref(), body, input),
        }
        unknown()
    }

    fn simple(&mut self, assigns: &[(String, Word)], words: &[Word], input: &Values) -> Values {
        let commands = self.commands(words);
        let run = |walk: &mut Self| {
            let mut given = Vec::new();
            for (name, word) in assigns {
                let values = walk.assigned(word);
                given.extend(values.iter().filter_map(|value| Arg::from_variable(name, value)));
                walk.assign(name, values);
            }
            if words.is_empty() {
                return vec![String::new()];
            }
            let first = walk.steps.len();
            let output = walk.run_each(&commands, input);
            walk.add_variable_paths(first, &given);
            output
        };
        // Variables before a command last only for it, but that command may be `cd`.
        if assigns.is_empty() || words.is_empty() { run(self) } else { self.branch(run) }
    }

    /// Walks each argument list that one command may expand to.
    pub fn run_each(&mut self, commands: &[Vec<Arg>], input: &Values) -> Values {
        let before = self.state.clone();
        let mut after = Vec::new();
        let mut output = Values::new();
        for args in commands {
            after.push(std::mem::replace(&mut self.state, before.clone()));
            self.call_functions(args, input);
            output.extend(self.run(args, input));
        }
        after.iter().skip(1).for_each(|state| self.merge(state));
        if output.is_empty() { unknown() } else { output }
    }

    /// Returns the step for the files that redirections open, and the input that they give.
    fn redirects(&mut self, redirects: &[Redirect]) -> (Option<Step>, Option<Values>) {
        let (mut accesses, mut input) = (Vec::new(), None);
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
                    accesses.extend(self.access(access, &file));
                }
            }
        }
        (
            (!accesses.is_empty()).then(|| Step::new(StepKind::Redirection, Vec::new(), accesses)),
            input,
        )
    }
}
