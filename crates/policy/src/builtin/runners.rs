//! Finds the commands that a program may start, where the shell reader can't be sure of them.

use super::command::{Command, Operand};
use crate::words::{UNKNOWN, base_name, in_list};

/// Programs, and the subcommands after which the next operand may name another program.
#[rustfmt::skip]
const DIRECT: &[(&str, &str)] = &[
    ("pnpm yarn bun", "workspace * run|exec|dlx, workspace *, workspaces foreach run|exec, workspaces foreach, run|exec|dlx|x,"),
    ("npm lerna", "exec|x"),
    ("deno go", "run|tool"),
    ("dotnet", "tool run,"),
    ("composer", "exec"),
    ("python pypy node nodejs tsx ts-node ruby php perl cargo", ""),
];

/// Programs, and the subcommands after which a command starts at some later word.
#[rustfmt::skip]
const INDIRECT: &[(&str, &str)] = &[
    ("docker podman nerdctl", "run|exec, container|compose run|exec"),
    ("docker-compose podman-compose", "run|exec"),
    ("uv poetry pipenv pdm hatch rye pixi mise stack cabal bundle doppler op vault infisical railway", "run|exec|x"),
];

/// Words after which programs are named but not started.
const NAMING: &str = "install uninstall add remove show info search list which why help man upgrade \
    update whatis whereis apropos tldr pkill killall pidof fd ack";

/// How many words are searched for a program, and how many of its arguments are read.
const MAX_WORDS: usize = 64;

/// Returns a program's name without its folder, registry or version.
pub(super) fn program_name(word: &str) -> String {
    let name = base_name(word.strip_prefix("npm:").unwrap_or(word));
    let name = name.split(['@', ':']).next().unwrap_or(name).to_lowercase();
    let unnumbered = name.trim_end_matches(|c: char| c.is_ascii_digit() || c == '.');
    if in_list(unnumbered, "python pypy pip php ruby") { unnumbered.to_owned() } else { name }
}

/// Returns the positions among the arguments at which a program that the command starts is named.
pub(super) fn direct(command: &Command<'_>) -> Vec<usize> {
    let Some(operands) = after(command, DIRECT) else { return Vec::new() };
    let values = operands.iter().take_while(|operand| operand.may_be_value).take(2).count();
    let named = operands.iter().take(values + 1);
    named.filter(|operand| !operand.text.contains(UNKNOWN)).map(|operand| operand.index).collect()
}

/// Returns the words among which the command may start another, with any shell text split up.
/// A program that is not known may be a wrapper of any kind.
pub(super) fn indirect(command: &Command<'_>, is_known: bool) -> Vec<String> {
    let start = match after(command, INDIRECT) {
        Some([first, ..]) => first.index,
        None if !is_known && !only_names(command) => 0,
        _ => return Vec::new(),
    };
    let mut words = Vec::new();
    for (index, arg) in command.args.iter().enumerate().skip(start).take(MAX_WORDS) {
        let previous = command.args[..index].last().map_or("", String::as_str);
        if in_list(previous, "-c -lc -ec --run --command") || command.program == "concurrently" {
            let text = arg.replace(['"', '\''], "").replace([';', '&', '|', '\n'], " ; ");
            words.extend(text.split_whitespace().take(MAX_WORDS).map(str::to_owned));
        } else if previous != "--name" {
            words.push(arg.clone());
        }
    }
    words
}

/// Whether a command's operands are names to install or look up, as in `pip install ansible`.
pub(super) fn only_names(command: &Command<'_>) -> bool {
    [command.program].into_iter().chain(command.texts().take(1)).any(|word| in_list(word, NAMING))
}

fn after<'c, 'a>(command: &'c Command<'a>, table: &[(&str, &str)]) -> Option<&'c [Operand<'a>]> {
    let (_, subcommands) = table.iter().find(|(names, _)| in_list(command.program, names))?;
    command.after(subcommands)
}
