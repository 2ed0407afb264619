//! What simple programs print, for the lines that use it as a path or a command.

use std::path::Path;

use super::Invocation;
use super::files::grep_arguments;
use super::options::Options;
use super::search::or_cwd;
use crate::shell::expand::{Arg, text_of, texts};
use crate::shell::state::{Values, unknown};
use crate::shell::walker::Walker;
use crate::words::{UNKNOWN, base_name};

impl Walker<'_, '_> {
    pub(super) fn output(&mut self, call: Invocation<'_>) -> Values {
        let parse = |with_value| Options::parse(call.args, with_value);
        let output = match call.name {
            "true" | "false" | ":" | "test" | "[" | "set" => vec![String::new()],
            "echo" => {
                let words = call
                    .args
                    .iter()
                    .skip_while(|arg| matches!(arg.text.as_str(), "-n" | "-e" | "-E"));
                let text = unescape(&words.map(Arg::marked).collect::<Vec<_>>().join(" "));
                vec![if call.args.first().is_some_and(|arg| arg.text == "-n") {
                    text
                } else {
                    text + "\n"
                }]
            }
            "printf" => match call.args {
                [format] if !format.text.contains('%') => vec![unescape(&format.text)],
                [format, items @ ..]
                    if matches!(format.text.as_str(), "%s" | "%s\\n" | "%s\\0") =>
                {
                    let end = if format.text == "%s" { "" } else { "\n" };
                    vec![items.iter().map(|item| item.marked() + end).collect()]
                }
                _ => unknown(),
            },
            "pwd" => self.folders(),
            "date" | "nproc" | "seq" => vec!["0".to_owned()],
            "mktemp" => {
                let options = parse("-p --tmpdir --suffix");
                match (options.values("-p --tmpdir").next(), options.operands.first()) {
                    (Some(folder), _) => vec![format!("{}/tmp.XXXXXX", folder.text)],
                    (None, Some(template)) if !options.has("-t --tmpdir") => {
                        vec![template.text.clone()]
                    }
                    _ => self
                        .variable("TMPDIR")
                        .unwrap_or_else(unknown)
                        .iter()
                        .map(|folder| format!("{folder}/tmp.XXXXXX"))
                        .collect(),
                }
            }
            "dirname" => {
                call.args.iter().map(|arg| arg.with(dirname(&arg.text)).marked()).collect()
            }
            "basename" => {
                call.args.iter().take(1).map(|arg| base_name(&arg.text).to_owned()).collect()
            }
            "realpath" | "readlink" => {
                let places: Vec<_> =
                    parse("").operands.iter().flat_map(|path| self.real_paths(path)).collect();
                places.iter().map(|real| real.as_deref().map_or(UNKNOWN.into(), text_of)).collect()
            }
            "which" | "type" => {
                texts(&parse("").operands).iter().take(4).map(|name| self.on_path(name)).collect()
            }
            "cat" | "tee" | "sort" | "uniq" | "head" | "tail" | "tac"
                if call.name == "tee" || parse("-n -c -k -t").operands.is_empty() =>
            {
                call.input.clone()
            }
            "ls" => {
                let options = parse("");
                match &options.operands[..] {
                    files if files.iter().any(|file| file.glob) => {
                        files.iter().map(Arg::marked).collect()
                    }
                    _ if options.has("-a -A") => {
                        vec![Arg { text: ".*".to_owned(), glob: true }.marked()]
                    }
                    _ => self.files_under(&[Arg::new(".")], &[], false),
                }
            }
            "grep" | "egrep" | "rg" => {
                let (options, roots) = grep_arguments(call);
                let names: Vec<_> = options.values("--include").cloned().collect();
                match options.has("-l -L --files --files-with-matches") {
                    true => self.files_under(
                        &or_cwd(&roots),
                        &names,
                        call.name != "rg" || options.has("--hidden -u"),
                    ),
                    false if roots.is_empty() && !options.has("-o -r -R") => call.input.clone(),
                    false => unknown(),
                }
            }
            _ => unknown(),
        };
        if output.is_empty() { unknown() } else { output }
    }

    fn on_path(&mut self, name: &str) -> String {
        let ours = self
            .run
            .protected
            .iter()
            .find(|path| matches!(name, "lk" | "memprove") && path.ends_with(name));
        let folders = self.run.env.get("PATH").unwrap_or_default().split(':');
        let found =
            folders.map(|folder| Path::new(folder).join(name)).find(|path| self.paths.exists(path));
        found.as_ref().or(ours).map_or(format!("{UNKNOWN}/{name}"), |path| text_of(path))
    }
}

fn dirname(path: &str) -> &str {
    match path.rsplit_once('/') {
        Some((folder, _)) => folder,
        None if path.contains(UNKNOWN) => path,
        None => ".",
    }
}

/// Expands `\n`, and treats any other escape as unknown text.
fn unescape(text: &str) -> String {
    let text = text.replace("\\n", "\n");
    let mut pieces = text.split('\\');
    let first = pieces.next().unwrap_or_default();
    let rest = pieces.map(|piece| piece.trim_start_matches(|c: char| c.is_ascii_alphanumeric()));
    [first].into_iter().chain(rest).collect::<Vec<_>>().join(&UNKNOWN.to_string())
}
