//! Shells, whose text is followed, and other languages, whose text is only searched.

use super::Invocation;
use super::options::Options;
use crate::shell::expand::{Arg, texts};
use crate::shell::state::{Values, unknown};
use crate::shell::tokens::{names, tokens};
use crate::shell::walker::Walker;
use crate::step::{Access, Step, StepKind};
use crate::words::{UNKNOWN, base_name, in_list};

const SHELLS: &str = "sh bash dash zsh ksh ash fish source .";

/// The programs, their options that take code, and their other options that take a value.
const LANGUAGES: &[(&str, &str, &str)] = &[
    ("python pypy", "-c", "-m -W -X"),
    ("node nodejs tsx ts-node", "-e -p --eval --print", "-r --require --import --loader"),
    ("perl", "-e -E", "-I -M"),
    ("ruby", "-e", "-I -r"),
    ("php", "-r", "-d"),
    ("lua luajit rscript osascript julia", "-e", ""),
];

/// Names by which code starts a program.
const SPAWNING: &str = "system subprocess popen Popen popen3 exec execv execvp execl execlp execSync \
    execFile execFileSync execute spawn spawnSync child_process shell_exec passthru proc_open qx \
    Open3 Command pexpect pty";

fn is_input(file: &Arg) -> bool {
    in_list(&file.text, "- /dev/stdin")
}

impl Walker<'_, '_> {
    pub(super) fn interpreter(&mut self, call: Invocation<'_>) -> Option<Values> {
        if in_list(call.name, SHELLS) {
            return self.shell(call);
        }
        if in_list(call.name, "bun deno") {
            let [flag, code, ..] = call.args else { return None };
            in_list(&flag.text, "-e --eval -p eval").then(|| self.code(call, &code.text))?;
            return Some(unknown());
        }
        let language = call.name.trim_end_matches(|c: char| c.is_ascii_digit() || c == '.');
        let &(_, inline, with_value) =
            LANGUAGES.iter().find(|(names, ..)| in_list(language, names))?;
        if let Some(index) = call
            .args
            .iter()
            .take_while(|arg| arg.text.starts_with('-'))
            .position(|arg| arg.text == "-m")
        {
            let module = &call.args[index + 1..];
            self.record(call.wrapper(module.len()));
            return Some(self.in_subshell(|walk| walk.run(module, call.input)));
        }
        // Node reads `-pe CODE` as two options, of which only the last takes the code.
        let args: Vec<_> = call
            .args
            .iter()
            .map(|arg| {
                if arg.text == "-pe" && inline.contains("-p") {
                    arg.with("-e")
                } else {
                    arg.clone()
                }
            })
            .collect();
        let options = Options::leading(&args, &format!("{inline} {with_value}"));
        let mut code: Values = options.values(inline).map(|code| code.text.clone()).collect();
        if code.is_empty()
            && options.operands.first().is_none_or(is_input)
            && !options.has("-V -v -h --version --help --test")
        {
            code.clone_from(call.input);
        }
        if code.is_empty() {
            return None;
        }
        code.iter().for_each(|code| self.code(call, code));
        let mut accesses = self.mentioned_paths(&options.operands);
        if in_list(language, "perl ruby") && options.has("-i") {
            accesses.extend(self.access_all(Access::Write, &options.operands));
        }
        self.record(call.step(StepKind::Program, accesses));
        Some(unknown())
    }

    /// Records code in another language.
    pub(super) fn code(&mut self, call: Invocation<'_>, code: &str) {
        if code.trim() == UNKNOWN.to_string() {
            return self.unreadable("it runs code that is only known when it runs", call.name);
        }
        if !self.spend_on(code) {
            return;
        }
        let spawns = names(code).iter().any(|name| in_list(name, SPAWNING))
            || in_list(call.name, "perl ruby php") && code.contains('`');
        let accesses = self.mentions_in_code(code);
        self.record(Step::new(
            StepKind::Code,
            if spawns { tokens(code) } else { Vec::new() },
            accesses,
        ));
    }

    fn shell(&mut self, call: Invocation<'_>) -> Option<Values> {
        let args: Vec<_> = call
            .args
            .iter()
            .map(|arg| match arg.text.strip_prefix('+') {
                Some(letters) => arg.with(format!("-{letters}")),
                None => arg.clone(),
            })
            .collect();
        let options = Options::leading(&args, "-o -O --rcfile --init-file");
        self.dotglob |= options.values("-O").any(|option| option.text == "dotglob");
        let (lines, input) = match options.operands.first() {
            Some(text) if options.has("-c") => (vec![text.text.clone()], call.input.clone()),
            _ if options.has("-n --version --help") => return None,
            Some(file) if file.text.starts_with("/dev/fd/") => (unknown(), unknown()),
            Some(file) if !is_input(file) && !options.has("-s") => {
                let step = call.step(StepKind::Program, self.mentioned_paths(call.args));
                // The script is the program, as it is in `./deploy.sh`.
                let script = base_name(&file.text).to_owned();
                let words = [vec![script], texts(options.after(1))].concat();
                self.record(Step { is_script: true, ..step.with_words(words) });
                return Some(unknown());
            }
            _ => (call.input.clone(), unknown()),
        };
        self.record(call.wrapper(options.operands.len()));
        let follow = |walk: &mut Self| {
            if let Some((name, args)) = options.after(1).split_first() {
                walk.assign("0", vec![name.marked()]);
                walk.set_arguments(args);
            }
            lines.iter().flat_map(|line| walk.shell_text(line, &input)).collect()
        };
        Some(if in_list(call.name, "source .") {
            follow(self)
        } else {
            self.in_subshell(|walk| {
                walk.spend(walk.state.weight() / 4);
                walk.state.enter_new_shell();
                walk.set_arguments(&[]);
                follow(walk)
            })
        })
    }
}
