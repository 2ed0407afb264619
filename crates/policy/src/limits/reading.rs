//! The commands that stand for `read`, `glob` and `grep` on an engine that reads through its shell.

use baton_core::tool_limits::{ToolKind, ToolLimits};

use crate::shell::PlainWord;
use crate::words::in_list;

/// Programs that can neither write nor start another, whatever their arguments.
const READING: &str = "cat head tail nl wc cut tr stat echo true";

/// Whether the command only reads, and the limits allow that. `read` covers listing and searching.
pub(super) fn only_reads(words: &[PlainWord], limits: &ToolLimits) -> bool {
    let Some((PlainWord::Text(program), args)) = words.split_first() else { return false };
    let reads = limits.allows(ToolKind::Read);
    let lists = reads || limits.allows(ToolKind::Glob);
    let searches = reads || limits.allows(ToolKind::Grep);
    match program.as_str() {
        "cd" | "pwd" => lists || searches,
        "ls" => lists,
        "find" => lists && lacks_options(args, &["-exec", "-ok", "-delete", "-fprint", "-fls"]),
        "grep" => searches,
        "rg" => {
            let unpacks = |arg: &str| {
                arg.strip_prefix('-').is_some_and(|it| !it.starts_with('-') && it.contains('z'))
            };
            searches
                && lacks_options(args, &["--pre", "--hostname-bin", "--search-zip"])
                && !args.iter().filter_map(PlainWord::text).any(unpacks)
        }
        "sed" => reads && only_prints_lines(args),
        // An operand or another option of these may name a file to write.
        "sort" | "uniq" => {
            reads
                && args.iter().all(|arg| in_list(arg.text().unwrap_or("?"), "-c -n -r -u -rn -nr"))
        }
        program => reads && in_list(program, READING),
    }
}

/// Whether no argument starts with one of these options, or could once it is expanded.
fn lacks_options(args: &[PlainWord], options: &[&str]) -> bool {
    args.iter().all(|arg| match arg {
        PlainWord::Text(text) => !options.iter().any(|option| text.starts_with(option)),
        PlainWord::Expanded { start } => !start.is_empty() && !start.starts_with('-'),
    })
}

/// Whether the arguments are as in `sed -n 1,80p FILE`.
fn only_prints_lines(args: &[PlainWord]) -> bool {
    let [PlainWord::Text(option), PlainWord::Text(script), files @ ..] = args else { return false };
    option == "-n"
        && script.chars().all(|c| c.is_ascii_digit() || ",$p; ".contains(c))
        && lacks_options(files, &["-"])
}
