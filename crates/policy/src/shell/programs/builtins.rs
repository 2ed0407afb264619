//! The shell's own commands that change its state or run text.

use super::Invocation;
use super::options::Options;
use crate::paths::normalize;
use crate::shell::expand::{Arg, texts};
use crate::shell::state::{Values, unknown};
use crate::shell::syntax::{DECLARING, SPLIT};
use crate::shell::walker::Walker;
use crate::step::{Access, StepKind};
use crate::words::{UNKNOWN, in_list};

impl Walker<'_, '_> {
    pub(super) fn builtin(&mut self, call: Invocation<'_>) -> Option<Values> {
        let operands = || Options::leading(call.args, "").operands;
        match call.name {
            "cd" | "pushd" | "popd" => self.change_folder(call.name, operands().first()),
            name if in_list(name, DECLARING) => {
                for arg in call.args {
                    let Some((name, value)) = arg.assignment() else { continue };
                    // An array's items have become arguments of their own.
                    let values =
                        if value.is_empty() { unknown() } else { vec![arg.with(value).marked()] };
                    self.assign(name, values);
                }
            }
            "unset" | "getopts" => {
                operands().iter().for_each(|name| self.assign(&name.text, unknown()))
            }
            "read" | "mapfile" | "readarray" => self.read(call),
            "printf"
                if let [flag, name, ..] = call.args
                    && flag.text == "-v" =>
            {
                self.assign(&name.text, unknown())
            }
            "shift" => self.set_arguments(&[Arg::new(UNKNOWN)]),
            "set"
                if let given = Options::leading(call.args, "-o").operands
                    && (call.args.iter().any(|arg| arg.text == "--")
                        || given.first().is_some_and(|first| !first.text.starts_with('+'))) =>
            {
                self.set_arguments(&given)
            }
            "shopt" | "setopt" => {
                self.dotglob |= call.args.iter().any(|arg| arg.text.contains("dot"))
            }
            "eval" => return Some(self.shell_text(&texts(&operands()).join(" "), call.input)),
            "trap" => drop(self.branch(|walk| {
                let action = operands().first().map(|action| action.text.clone());
                walk.shell_text(&action.unwrap_or_default(), call.input)
            })),
            "alias" => {
                for (_, text) in call.args.iter().filter_map(|arg| arg.text.split_once('=')) {
                    self.branch(|walk| walk.shell_text(&format!("{text} {UNKNOWN}"), call.input));
                }
            }
            _ => return None,
        }
        self.record(call.step(StepKind::Wrapper { own: 1 }, Vec::new()));
        Some(vec![String::new()])
    }

    /// Follows text that a shell is given to run.
    pub(super) fn shell_text(&mut self, text: &str, input: &Values) -> Values {
        self.partly_unknown |= text.contains(UNKNOWN);
        self.line(text, input)
    }

    pub fn set_arguments(&mut self, args: &[Arg]) {
        let all = args.iter().map(|arg| format!("{SPLIT}{}", arg.marked()));
        self.assign("@", vec![all.collect()]);
        // Unknown text may be any number of words.
        let known = args.iter().take_while(|arg| !arg.text.contains(UNKNOWN)).count();
        for index in 0..9 {
            let value = match args.get(index) {
                _ if index > known && known < args.len() => UNKNOWN.into(),
                Some(arg) if let Some(at) = arg.text.find(UNKNOWN) => {
                    arg.with(&arg.text[..=at]).marked()
                }
                arg => arg.map(Arg::marked).unwrap_or_default(),
            };
            self.assign(&(index + 1).to_string(), vec![value]);
        }
    }

    fn read(&mut self, call: Invocation<'_>) {
        let options = Options::parse(
            call.args,
            if call.name == "read" { "-d -n -N -p -t -u" } else { "-d -n -s -u" },
        );
        // What is trimmed depends on `IFS`, and what a backslash does on `-r`.
        let as_read = |line: &str| {
            let line = line.replace('\\', &UNKNOWN.to_string());
            [line.trim().to_owned()].into_iter().chain((line.trim() != line).then_some(line))
        };
        let lines: Values =
            call.input.iter().flat_map(|text| text.lines()).flat_map(as_read).collect();
        let whole_lines =
            options.operands.len() == 1 && !lines.is_empty() && self.spend(lines.len());
        for name in &options.operands {
            self.read_into.extend(self.repeats.then(|| name.text.clone()));
            self.assign(&name.text, if whole_lines { lines.clone() } else { unknown() });
        }
    }

    fn change_folder(&mut self, name: &str, target: Option<&Arg>) {
        match target {
            None if name == "cd" => {
                let homes = self.variable("HOME").unwrap_or_else(unknown);
                self.go_to(&Arg::unmarked(&homes[0]));
            }
            Some(target) if name != "popd" && target.text != "-" => self.go_to(target),
            _ if self.state.earlier.is_empty() => self.enter(&[None]),
            _ => self.enter(&self.state.earlier.clone()),
        }
    }

    pub(super) fn go_to(&mut self, target: &Arg) {
        let mut folders = Vec::new();
        for file in self.access(Access::Read, target) {
            // `cd` drops `link/..` as text, where the kernel would follow the link first.
            let both = file.path.map_or([None, None], |path| [Some(path.written), Some(path.real)]);
            folders.extend(both);
        }
        if target.glob && folders.len() > 2 {
            folders.drain(..2);
        }
        if folders.is_empty() {
            return;
        }
        self.cd_may_fail |= !folders.iter().all(|folder| {
            folder.as_ref().is_some_and(|folder| self.paths.is_folder(&normalize(folder)))
        });
        self.enter(&folders);
    }
}
