//! What each program does with its arguments.

mod builtins;
mod copy;
mod files;
mod git;
mod git_aliases;
mod git_state;
mod interpreters;
mod options;
mod output;
mod rewriters;
mod search;
mod wrappers;

use super::expand::{Arg, texts};
use super::state::{Values, cost, unknown};
use super::walker::Walker;
use crate::step::{Access, FileAccess, Step, StepKind};
use crate::words::{UNKNOWN, base_name, in_list};

/// Standard programs after which projects also name their scripts.
const SCRIPT_NAMES: &str = "test install env watch time sync diff find export set eval exec";

/// One command, with its program's name in lower case and without a folder.
#[derive(Clone, Copy)]
struct Invocation<'a> {
    name: &'a str,
    args: &'a [Arg],
    input: &'a Values,
}

impl Invocation<'_> {
    fn step(&self, kind: StepKind, accesses: Vec<FileAccess>) -> Step {
        Step::new(kind, [vec![self.name.to_owned()], texts(self.args)].concat(), accesses)
    }

    /// Returns the step for a command that only starts the one in its last `inner` arguments.
    fn wrapper(&self, inner: usize) -> Step {
        self.step(StepKind::Wrapper { own: 1 + self.args.len() - inner }, Vec::new())
    }
}

impl Walker<'_, '_> {
    /// Records the steps of one command, and returns what it may print.
    pub(super) fn run(&mut self, argv: &[Arg], input: &Values) -> Values {
        self.nested(|walk| {
            let Some((program, args)) = argv.split_first() else { return vec![String::new()] };
            if !walk.spend(argv.iter().map(|arg| cost(arg.text.len())).sum()) {
                return unknown();
            }
            let name = walk.program_name(program);
            if name.contains(UNKNOWN)
                || program.glob && name != "[" && name.contains(['*', '?', '['])
            {
                walk.unreadable("its program is only known when it runs", &texts(argv).join(" "));
                return unknown();
            }
            let call = match name.strip_prefix("git-") {
                Some(verb @ ("push" | "send-pack")) => {
                    return walk.run(&[&[Arg::new("git"), Arg::new(verb)], args].concat(), input);
                }
                _ => Invocation { name: &name, args, input },
            };
            // `./scripts/test` is the project's own program, though it may be what its name says.
            let folder = program.text.rsplit_once('/').map(|(folder, _)| base_name(folder));
            if folder.is_some_and(|folder| !in_list(folder, "bin sbin"))
                && in_list(&name, SCRIPT_NAMES)
            {
                let step = walk.unknown_program(call);
                walk.record(step);
            }
            (walk.builtin(call))
                .or_else(|| walk.wrapper(call))
                .or_else(|| walk.interpreter(call))
                .or_else(|| walk.git(call))
                .or_else(|| walk.find(call))
                .unwrap_or_else(|| {
                    let step =
                        walk.file_program(call).unwrap_or_else(|| walk.unknown_program(call));
                    walk.record(Step { is_script: folder.is_some(), ..step });
                    walk.output(call)
                })
        })
    }

    fn program_name(&mut self, program: &Arg) -> String {
        // A link to one of these, or a copy made in this line, is still that program.
        if program.text.contains('/') {
            let places = self.real_paths(program).into_iter().flatten();
            let mut names =
                places.filter_map(|resolved| Some(resolved.file_name()?.to_str()?.to_owned()));
            if let Some(name) = names.find(|name| {
                in_list(name, "lk git") && !base_name(&program.text).starts_with("git-")
            }) {
                return name;
            }
        }
        base_name(&program.text).to_lowercase()
    }

    fn unknown_program(&mut self, call: Invocation<'_>) -> Step {
        // The arguments of Baton's programs are text, or files that they only read.
        if in_list(call.name, "lk memprove") {
            return call.step(StepKind::Program, Vec::new());
        }
        let mut accesses = self.mentioned_paths(call.args);
        for arg in call.args.iter().filter(|arg| arg.text.contains([' ', ':', '"', '\'', '>'])) {
            accesses.extend(self.mentions_in(&arg.text));
        }
        if in_list(call.name, "ed ex vi vim nvim patch sqlite3") {
            call.input.iter().for_each(|text| accesses.extend(self.mentions_in(text)));
        }
        if call.name == "patch" {
            for diff in call.input {
                accesses.extend(self.mentions_in(&diff.replace(" a/", " ").replace(" b/", " ")));
            }
        }
        accesses.extend(self.outputs(call));
        accesses.extend(self.rewritten_elsewhere(call));
        if in_list(call.name, "tmux zellij screen script parallel at expect") {
            self.record(Step::new(
                StepKind::Code,
                super::tokens::tokens(&texts(call.args).join(" ")),
                Vec::new(),
            ));
        }
        call.step(StepKind::Program, accesses)
    }

    fn access_cwd(&mut self, access: Access) -> Vec<FileAccess> {
        self.access(access, &Arg::new("."))
    }
}
