//! Programs that only start another command.

use super::Invocation;
use super::options::Options;
use crate::shell::expand::{Arg, texts};
use crate::shell::state::{Values, cost, unknown};
use crate::shell::syntax::SPLIT;
use crate::shell::variables::{BLANKS, split};
use crate::shell::walker::Walker;
use crate::words::{UNKNOWN, in_list};

/// The programs, the subcommand that they need, the options that take a value, and how many
/// operands stand before the command.
#[rustfmt::skip]
const WRAPPERS: &[(&str, &str, &str, usize)] = &[
    ("command builtin nohup setsid busybox unbuffer chronic caffeinate noglob valgrind", "", "", 0),
    ("exec", "", "-a", 0),
    ("env cross-env", "", "-u --unset -C --chdir -S --split-string", 0),
    ("sudo doas", "", "-u -g -h -p -C -D -R -T -U --user --group --chdir", 0),
    ("time", "", "-f -o --format --output", 0),
    ("nice ionice", "", "-n -c --adjustment --class", 0),
    ("stdbuf", "", "-i -o -e", 0),
    ("strace ltrace", "", "-e -o -s -p", 0),
    ("timeout gtimeout", "", "-k -s --kill-after --signal", 1),
    ("flock", "", "-w -E --timeout", 1),
    ("taskset chrt", "", "", 1),
    ("watch", "", "-n --interval", 0),
    ("xvfb-run", "", "-n -s --server-args", 0),
    ("npx bunx pnpx uvx", "", "-p --package --from --with --python -c --call", 0),
    ("npm pnpm yarn bun", "exec dlx x", "-p --package -w --workspace -c --call -C --dir --cwd --prefix -F --filter", 0),
    ("uv poetry pipenv pdm pipx conda micromamba", "run", "--from --with --python --extra --group --project --directory --package --spec --env-file -p -n --prefix --name", 0),
    ("bundle", "exec", "", 0),
    ("direnv", "exec", "", 1),
    ("dotenv env-cmd", "", "-e -f -v", 0),
    ("rustup", "run", "", 1),
    ("memprove", "run", "--test-format --junit --scope --task --agent-name --session", 0),
];

impl Walker<'_, '_> {
    pub(super) fn wrapper(&mut self, call: Invocation<'_>) -> Option<Values> {
        if call.name == "xargs" {
            return Some(self.xargs(call));
        }
        let &(_, verbs, with_value, skipped) =
            WRAPPERS.iter().find(|(names, ..)| in_list(call.name, names))?;
        let mut options = Options::leading(call.args, with_value);
        // `uv tool run` and `dotenv run` have one word more than their rows.
        if let Some(first) = options.operands.first()
            && matches!((call.name, first.text.as_str()), ("uv", "tool") | ("dotenv", "run"))
        {
            options = Options::leading(options.after(1), with_value);
        }
        if !verbs.is_empty() {
            options.operands.first().filter(|verb| in_list(&verb.text, verbs))?;
            options = Options::leading(options.after(1), with_value);
        }
        if call.name == "command" && options.has("-v -V") {
            return Some(
                self.run(&[&[Arg::new("which")], &options.operands[..]].concat(), call.input),
            );
        }
        let inner = options.after(skipped);
        let settings =
            inner.iter().take_while(|arg| arg.text == "-" || arg.assignment().is_some()).count();
        let (settings, inner) = inner.split_at(settings);
        let mut step = call.wrapper(inner.len());
        step.accesses =
            self.outputs(Invocation { args: &call.args[..call.args.len() - inner.len()], ..call });
        self.record(step);
        if in_list(call.name, "command builtin") {
            return Some(self.run(inner, call.input));
        }
        Some(self.in_subshell(|walk| {
            options.values("-C -D --chdir --directory").for_each(|folder| walk.go_to(folder));
            let mut given = Vec::new();
            for (name, value) in settings.iter().filter_map(Arg::assignment) {
                walk.assign(name, vec![value.to_owned()]);
                given.extend(Arg::from_variable(name, value));
            }
            let first = walk.steps.len();
            let output = walk.wrapped(call, &options, inner);
            walk.add_variable_paths(first, &given);
            output
        }))
    }

    fn wrapped(&mut self, call: Invocation<'_>, options: &Options, inner: &[Arg]) -> Values {
        let as_text =
            if in_list(call.name, "nice ionice") { "" } else { "-S --split-string -c --call" };
        let text: Vec<_> = options.values(as_text).cloned().collect();
        match inner {
            [flag, text, ..] if call.name == "flock" && in_list(&flag.text, "-c --command") => {
                self.shell_text(&text.text, call.input)
            }
            _ if call.name == "watch" || !text.is_empty() => {
                self.shell_text(&texts(&[&text, inner].concat()).join(" "), call.input)
            }
            // A package runner takes `name@version`.
            [program, args @ ..]
                if let Some((name, _)) = program.text.rsplit_once('@')
                    && !name.is_empty()
                    && !program.text.starts_with(['/', '.']) =>
            {
                self.run(&[&[program.with(name)], args].concat(), call.input)
            }
            _ => self.run(inner, call.input),
        }
    }

    fn xargs(&mut self, call: Invocation<'_>) -> Values {
        let with_value =
            "-a -d -E -I -L -n -P -s --arg-file --delimiter --max-args --max-procs --max-lines";
        let options = Options::leading(call.args, with_value);
        self.record(call.wrapper(options.operands.len()));
        let input = if options.has("-a --arg-file") { unknown() } else { call.input.clone() };
        let is_raw = options.has("-0 --null -d");
        // xargs has quotes of its own.
        let unquote = |text: String| match text.find(['\'', '"', '\\']).filter(|_| !is_raw) {
            Some(at) => {
                format!("{}{UNKNOWN}", text[..at].trim_end_matches(|c| !BLANKS.contains(c)))
            }
            None => text,
        };
        let input: Values = input.into_iter().map(unquote).collect();
        let mark = options.values("-I --replace").next().map(|mark| mark.text.as_str());
        let commands: Vec<_> = match mark.or(options.has("-i --replace").then_some("{}")) {
            Some(mark) => {
                let items = input.iter().flat_map(|text| text.lines());
                items.map_while(|item| self.substitute(&options.operands, mark, item)).collect()
            }
            None if options.operands.is_empty() => return input,
            None => {
                let texts = split(&input, if is_raw { "\n" } else { BLANKS });
                let items = |text: &String| -> Vec<_> {
                    text.split(SPLIT).filter(|item| !item.is_empty()).map(Arg::unmarked).collect()
                };
                let mut lists: Vec<_> = texts.iter().map(items).collect();
                if let Some(size) =
                    options.values("-n --max-args").find_map(|size| size.text.parse().ok())
                {
                    let size = usize::max(size, 1);
                    lists = lists
                        .iter()
                        .flat_map(|list| list.chunks(size))
                        .map(<[_]>::to_vec)
                        .collect();
                }
                // The texts may be alternatives, or the lines of one output.
                lists.extend((lists.len() != 1).then(|| texts.iter().flat_map(items).collect()));
                let command = |list: Vec<Arg>| {
                    self.spend(options.operands.len())
                        .then(|| [&options.operands[..], &list].concat())
                };
                lists.into_iter().map_while(command).collect()
            }
        };
        self.in_subshell(|walk| walk.run_each(&commands, &unknown()))
    }

    /// Replaces each `mark` in a command with `item`. Returns `None` if the fuel runs out.
    pub(super) fn substitute(
        &mut self,
        command: &[Arg],
        mark: &str,
        item: &str,
    ) -> Option<Vec<Arg>> {
        let item = Arg::unmarked(item);
        let fill = |arg: &Arg| {
            let size = arg.text.len() + arg.text.matches(mark).count() * item.text.len();
            self.spend(cost(size)).then(|| Arg {
                text: arg.text.replace(mark, &item.text),
                glob: arg.glob || item.glob,
            })
        };
        command.iter().map(fill).collect()
    }
}
