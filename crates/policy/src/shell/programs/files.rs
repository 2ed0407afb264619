//! Programs whose whole effect is to read or change the files that they are given.

use super::Call;
use super::options::Options;
use crate::shell::expand::Arg;
use crate::shell::walk::Walk;
use crate::step::{Access, Kind, Step, Touch, among};

/// Their arguments are no paths.
const INERT: &str = "echo printf true false : sleep pwd which type date whoami id uname hostname \
    printenv seq nproc ps pgrep set exit return wait break continue umask ulimit hash jobs expr \
    yes tr basename dirname mktemp free uptime let";

const GREP_VALUED: &str = "-e -f -m -A -B -C -g -t -T -d --regexp --file --include \
    --exclude --exclude-dir --glob --type --max-count --max-depth";

/// The programs, their options that take a value, and what they do to each operand.
#[rustfmt::skip]
const PLAIN: &[(&str, &str, Access)] = &[
    ("cat tac less more bat wc ls stat file du df diff cmp comm paste nl od hexdump strings rev fold \
      column base64 md5sum sha1sum sha256sum sha512sum shasum cksum realpath readlink test [ ldd nm zcat", "", Access::Read),
    ("head tail cut", "-n -c -d", Access::Read),
    ("sort tree", "-o --output -k -t -L -I -P", Access::Read),
    ("rm rmdir unlink trash", "", Access::Remove),
    ("tee mkfifo shred", "", Access::Write),
    ("touch truncate", "-s -r -d -t --size --reference --date", Access::Write),
    ("mkdir", "-m --mode", Access::Write),
    ("chmod chown chgrp chattr setfacl", "", Access::Tree),
];

/// The programs, and their options that name a file or folder to write.
const OUTPUTS: &[(&str, &str, Access)] = &[
    (
        "sort tree time strace cc gcc g++ clang clang++ rustc go pandoc",
        "-o --output",
        Access::Write,
    ),
    ("curl", "-o --output -D --dump-header -c --cookie-jar", Access::Write),
    ("curl", "--output-dir", Access::Fill),
    ("wget", "-O --output-document -o", Access::Write),
    ("wget", "-P --directory-prefix", Access::Fill),
    ("unzip patch", "-d --directory", Access::Fill),
];

/// The options of `grep` or one of its kin, and the files that it searches.
pub(super) fn searched(call: Call<'_>) -> (Options, Vec<Arg>) {
    let options = Options::parse(call.args, if call.name == "jq" { "" } else { GREP_VALUED });
    let has_pattern = options.has("-e -f --regexp --file --files");
    let files = options.after(usize::from(!has_pattern)).to_vec();
    (options, files)
}

impl Walk<'_, '_> {
    pub(super) fn file_program(&mut self, call: Call<'_>) -> Option<Step> {
        let touches = match call.name {
            name if among(name, INERT) => Vec::new(),
            "cp" | "mv" | "ln" | "link" | "install" => self.copy(call),
            "rsync" => return Some(call.step(Kind::Program, self.copy(call))),
            "grep" | "egrep" | "fgrep" | "rg" | "ag" | "jq" => {
                let (options, files) = searched(call);
                (!options.has("--pre")).then(|| self.touch_all(Access::Read, &files))?
            }
            "sed" | "awk" | "gawk" | "mawk" | "yq" => self.editor(call),
            "uniq" | "xxd" => {
                let options = Options::parse(call.args, "-f -s -w -l -g");
                [
                    self.touch_all(Access::Read, options.operands.first()),
                    self.touch_all(Access::Write, options.after(1)),
                ]
                .concat()
            }
            "gzip" | "gunzip" | "bzip2" | "bunzip2" | "xz" | "unxz" | "zstd" => {
                let options = Options::parse(call.args, "");
                self.touch_all(
                    if options.has("-c -l -t --stdout") { Access::Read } else { Access::Tree },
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
                    self.touch_all(Access::Read, &files("if=")),
                    self.touch_all(Access::Write, &files("of=")),
                ]
                .concat()
            }
            "tar" => self.tar(call),
            name => {
                let &(_, valued, access) = PLAIN.iter().find(|(names, ..)| among(name, names))?;
                let options = Options::parse(call.args, valued);
                [self.touch_all(access, &options.operands), self.outputs(call)].concat()
            }
        };
        Some(call.step(Kind::Files, touches))
    }

    /// What a program writes by one of its options.
    pub(super) fn outputs(&mut self, call: Call<'_>) -> Vec<Touch> {
        let mut touches = Vec::new();
        for &(_, names, access) in
            OUTPUTS.iter().filter(|(programs, ..)| among(call.name, programs))
        {
            let options = Options::parse(call.args, names);
            touches.extend(
                self.touch_all(access, options.values(names).filter(|file| file.text != "-")),
            );
            if among(call.name, "unzip patch") && !options.has(names) && !options.has("-l") {
                touches.extend(self.here(Access::Fill));
            }
        }
        touches
    }

    /// Programs that take a script and files, and may change those in place.
    fn editor(&mut self, call: Call<'_>) -> Vec<Touch> {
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
        let mut touches =
            self.touch_all(if in_place { Access::Write } else { Access::Read }, files);
        for script in script.iter().chain(options.values("-e --expression -v")) {
            if !is_sed && (script.text.contains("system") || script.text.contains("| \"")) {
                self.code(call, &format!("system {}", script.text));
            } else if script.text.contains(if is_sed { "w " } else { ">" })
                || !is_sed && script.text.contains('=')
            {
                touches.extend(self.mentions_in(&script.text));
            }
        }
        touches
    }

    fn tar(&mut self, call: Call<'_>) -> Vec<Touch> {
        let mut args = call.args.to_vec();
        if let Some(first) = args.first_mut().filter(|first| !first.text.starts_with('-')) {
            first.text.insert(0, '-');
        }
        let options = Options::parse(&args, "-f -C -T -X --file --directory --exclude");
        let creates = options.has("-c -r -u --create --append --update --delete");
        let archives = options.values("-f --file").filter(|file| file.text != "-");
        let mut touches =
            self.touch_all(if creates { Access::Write } else { Access::Read }, archives);
        self.apart(|walk| {
            options.values("-C --directory").for_each(|folder| walk.go_to(folder));
            if options.has("-x --extract --get") {
                touches.extend(walk.here(Access::Fill));
                touches.extend(walk.touch_all(Access::Tree, &options.operands));
            } else if creates {
                let access =
                    if options.has("--remove-files") { Access::Remove } else { Access::Read };
                touches.extend(walk.touch_all(access, &options.operands));
            }
            Vec::new()
        });
        touches
    }
}
