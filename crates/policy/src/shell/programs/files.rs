//! Programs whose whole effect is to read or change the files that they are given.

use super::Invocation;
use super::options::Options;
use crate::shell::expand::Arg;
use crate::shell::walker::Walker;
use crate::step::{Access, FileAccess, Step, StepKind};
use crate::words::in_list;

/// Programs whose arguments are not paths.
const NO_FILE_ARGUMENTS: &str = "echo printf true false : sleep pwd which type date whoami id uname hostname \
    printenv seq nproc ps pgrep set exit return wait break continue umask ulimit hash jobs expr \
    yes tr basename dirname mktemp free uptime let";

const GREP_VALUE_OPTIONS: &str = "-e -f -m -A -B -C -g -t -T -d --regexp --file --include \
    --exclude --exclude-dir --glob --type --max-count --max-depth";

/// The programs, their options that take a value, and what they do to each operand.
#[rustfmt::skip]
const PLAIN: &[(&str, &str, Access)] = &[
    ("cat tac less more bat wc ls stat file du df diff cmp comm paste nl od hexdump strings rev fold \
      column base64 md5sum sha1sum sha256sum sha512sum shasum cksum realpath readlink test [ ldd nm zcat", "", Access::Read),
    ("head tail cut", "-n -c -d", Access::Read),
    ("sort tree", "-o --output -k -t -L -I -P", Access::Read),
    ("rm rmdir unlink trash rimraf", "", Access::Remove),
    ("tee mkfifo shred", "", Access::Write),
    ("touch truncate", "-s -r -d -t --size --reference --date", Access::Write),
    ("mkdir", "-m --mode", Access::Write),
    ("chmod chown chgrp chattr setfacl", "", Access::WriteTree),
];

/// The programs, and their options that name a file or folder to write.
const OUTPUTS: &[(&str, &str, Access)] = &[
    (
        "sort tree time strace cc gcc g++ clang clang++ rustc go pandoc",
        "-o --output",
        Access::Write,
    ),
    ("curl", "-o --output -D --dump-header -c --cookie-jar", Access::Write),
    ("curl", "--output-dir", Access::AddFiles),
    ("wget", "-O --output-document -o", Access::Write),
    ("wget", "-P --directory-prefix", Access::AddFiles),
    ("unzip patch", "-d --directory", Access::AddFiles),
];

/// Returns the options of `grep` or a similar program, and the files that it searches.
pub(super) fn grep_arguments(call: Invocation<'_>) -> (Options, Vec<Arg>) {
    let options =
        Options::parse(call.args, if call.name == "jq" { "" } else { GREP_VALUE_OPTIONS });
    let has_pattern = options.has("-e -f --regexp --file --files");
    let files = options.after(usize::from(!has_pattern)).to_vec();
    (options, files)
}

impl Walker<'_, '_> {
    pub(super) fn file_program(&mut self, call: Invocation<'_>) -> Option<Step> {
        let accesses = match call.name {
            name if in_list(name, NO_FILE_ARGUMENTS) => Vec::new(),
            "cp" | "mv" | "ln" | "link" | "install" => self.copy(call),
            "rsync" => return Some(call.step(StepKind::Program, self.copy(call))),
            "grep" | "egrep" | "fgrep" | "rg" | "ag" | "jq" => {
                let (options, files) = grep_arguments(call);
                (!options.has("--pre")).then(|| self.access_all(Access::Read, &files))?
            }
            "sed" | "awk" | "gawk" | "mawk" | "yq" => self.stream_editor(call),
            "uniq" | "xxd" => {
                let options = Options::parse(call.args, "-f -s -w -l -g");
                [
                    self.access_all(Access::Read, options.operands.first()),
                    self.access_all(Access::Write, options.after(1)),
                ]
                .concat()
            }
            "gzip" | "gunzip" | "bzip2" | "bunzip2" | "xz" | "unxz" | "zstd" => {
                let options = Options::parse(call.args, "");
                self.access_all(
                    if options.has("-c -l -t --stdout") { Access::Read } else { Access::WriteTree },
                    &options.operands,
                )
            }
            "dd" => {
                let files = |key| {
                    call.args
                        .iter()
                        .filter_map(|arg| Some(arg.with(arg.text.strip_prefix(key)?)))
                        .collect::<Vec<_>>()
                };
                [
                    self.access_all(Access::Read, &files("if=")),
                    self.access_all(Access::Write, &files("of=")),
                ]
                .concat()
            }
            "tar" => self.tar(call),
            name => {
                let &(_, with_value, access) =
                    PLAIN.iter().find(|(names, ..)| in_list(name, names))?;
                let options = Options::parse(call.args, with_value);
                [self.access_all(access, &options.operands), self.outputs(call)].concat()
            }
        };
        Some(call.step(StepKind::Files, accesses))
    }

    /// Returns the accesses to the output files that a program's options name.
    pub(super) fn outputs(&mut self, call: Invocation<'_>) -> Vec<FileAccess> {
        let mut accesses = Vec::new();
        for &(_, names, access) in
            OUTPUTS.iter().filter(|(programs, ..)| in_list(call.name, programs))
        {
            let options = Options::parse(call.args, names);
            accesses.extend(
                self.access_all(access, options.values(names).filter(|file| file.text != "-")),
            );
            if in_list(call.name, "unzip patch") && !options.has(names) && !options.has("-l") {
                accesses.extend(self.access_cwd(Access::AddFiles));
            }
        }
        accesses
    }

    /// Returns the accesses of `sed` or a similar program, which may edit its files in place.
    fn stream_editor(&mut self, call: Invocation<'_>) -> Vec<FileAccess> {
        let is_sed = call.name == "sed";
        let options = Options::parse(
            call.args,
            if is_sed { "-e -f --expression --file" } else { "-f -v -F" },
        );
        // BSD sed takes the backup's suffix as an argument of its own.
        let operands: Vec<_> =
            options.operands.iter().filter(|arg| !arg.text.is_empty()).cloned().collect();
        let scripted = is_sed && options.has("-e --expression") || options.has("-f --file");
        let (script, files) = operands.split_at(usize::from(!scripted).min(operands.len()));
        let in_place = options.has("-i --in-place --inplace");
        let mut accesses =
            self.access_all(if in_place { Access::Write } else { Access::Read }, files);
        for script in script.iter().chain(options.values("-e --expression -v")) {
            if !is_sed && (script.text.contains("system") || script.text.contains("| \"")) {
                self.code(call, &format!("system {}", script.text));
            } else if script.text.contains(if is_sed { "w " } else { ">" })
                || !is_sed && script.text.contains('=')
            {
                accesses.extend(self.mentions_in(&script.text));
            }
        }
        accesses
    }

    fn tar(&mut self, call: Invocation<'_>) -> Vec<FileAccess> {
        let mut args = call.args.to_vec();
        if let Some(first) = args.first_mut().filter(|first| !first.text.starts_with('-')) {
            first.text.insert(0, '-');
        }
        let options = Options::parse(&args, "-f -C -T -X --file --directory --exclude");
        let creates = options.has("-c -r -u --create --append --update --delete");
        let archives = options.values("-f --file").filter(|file| file.text != "-");
        let mut accesses =
            self.access_all(if creates { Access::Write } else { Access::Read }, archives);
        self.in_subshell(|walk| {
            options.values("-C --directory").for_each(|folder| walk.go_to(folder));
            if options.has("-x --extract --get") {
                accesses.extend(walk.access_cwd(Access::AddFiles));
                accesses.extend(walk.access_all(Access::WriteTree, &options.operands));
            } else if creates {
                let access =
                    if options.has("--remove-files") { Access::Remove } else { Access::Read };
                accesses.extend(walk.access_all(access, &options.operands));
            }
            Vec::new()
        });
        accesses
    }
}
