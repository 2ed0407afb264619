//! git: its global options, the commands that it starts, and the checkout that it changes.

use super::Call;
use super::options::Options;
use crate::shell::expand::{Arg, text_of, texts};
use crate::shell::state::{Values, unknown};
use crate::shell::walk::Walk;
use crate::step::{Access, HOLE, Kind, Touch, among};

const GLOBAL_VALUED: &str = "-C -c --git-dir --work-tree --namespace --config-env --attr-source";
const VALUED: &str = "-m --message -F --file -b -B -c -x --exec -S -G -e --grep --author --format --output -o --depth --branch";
const READING: &str = "status log diff show blame grep ls-files ls-tree ls-remote rev-parse rev-list \
    cat-file describe shortlog reflog merge-base name-rev for-each-ref show-ref check-ignore \
    diff-tree range-diff count-objects version help archive format-patch";
/// These only list when they have no operand.
const LISTING: &str = "branch tag remote";
/// These can replace or remove any file of the checkout.
const SWEEPING: &str = "clean stash checkout switch restore reset merge pull rebase revert cherry-pick \
    am apply rm mv read-tree checkout-index sparse-checkout bisect";

impl Walk<'_, '_> {
    pub(super) fn git(&mut self, call: Call<'_>) -> Option<Values> {
        (call.name == "git").then_some(())?;
        let global = Options::leading(call.args, GLOBAL_VALUED);
        Some(self.apart(|walk| {
            global.values("-C").for_each(|folder| walk.go_to(folder));
            walk.may_stay = false;
            let from_variable = walk
                .state
                .get("GIT_WORK_TREE")
                .and_then(|values| values.first())
                .map(|tree| Arg::unmarked(tree));
            global.values("--work-tree").chain(&from_variable).for_each(|tree| walk.go_to(tree));
            for (key, value) in
                global.values("-c").filter_map(|setting| setting.text.split_once('='))
            {
                walk.git_setting(key, value, global.after(1));
            }
            let verb = global.operands.first().map_or("", |verb| verb.text.as_str());
            let options = Options::parse(global.after(1), VALUED);
            let step = call.step(Kind::Program, walk.git_touches(verb, &options));
            walk.record(step.reworded([vec!["git".to_owned()], texts(&global.operands)].concat()));
            walk.git_commands(verb, global.after(1), &options);
            walk.git_output(verb, &options)
        }))
    }

    /// An alias, and some other settings, are commands.
    fn git_setting(&mut self, key: &str, value: &str, args: &[Arg]) {
        let key = key.to_lowercase();
        let text = match value.strip_prefix('!') {
            Some(text) => text.to_owned(),
            None if key.starts_with("alias.") => format!("git {value} {}", texts(args).join(" ")),
            None if among(
                &key,
                "core.pager core.editor core.fsmonitor sequence.editor diff.external",
            ) =>
            {
                value.to_owned()
            }
            None => return,
        };
        self.apart(|walk| walk.shell_text(&text, &unknown()));
    }

    fn git_commands(&mut self, verb: &str, args: &[Arg], options: &Options) {
        let after = |word: &str| {
            args.iter().position(|arg| arg.text == word).map(|index| &args[index + 1..])
        };
        match (verb, &options.operands[..]) {
            ("config", [.., key, value]) => self.git_setting(&key.text, &value.text, &[]),
            ("rebase", _) => options
                .values("-x --exec")
                .for_each(|text| drop(self.shell_text(&text.text, &unknown()))),
            ("bisect", _) if let Some(command) = after("run") => {
                drop(self.run(command, &unknown()))
            }
            ("submodule", _) if let Some(command) = after("foreach") => {
                self.shell_text(
                    &texts(&Options::leading(command, "").operands).join(" "),
                    &unknown(),
                );
            }
            _ => {}
        }
    }

    fn git_touches(&mut self, verb: &str, options: &Options) -> Vec<Touch> {
        let operands = &options.operands;
        let first = operands.first().map_or("", |first| first.text.as_str());
        let mut touches = self.touch_all(
            Access::Write,
            options.values(if verb == "archive" { "--output -o" } else { "--output" }),
        );
        let reads = verb.is_empty()
            || among(verb, READING)
            || among(verb, LISTING) && operands.is_empty()
            || among(verb, "stash worktree") && among(first, "list show")
            || verb == "clean" && options.has("-n --dry-run")
            || verb == "config"
                && (options.has("--get --get-all --get-regexp")
                    || first == "get"
                    || operands.len() < 2 && !options.has("--unset --unset-all --remove-section"));
        if reads || among(verb, "add commit") {
            // Most operands are revisions, so only those that exist are taken for paths.
            let named = self.touch_all(Access::Read, operands).into_iter();
            touches.extend(named.filter(|touch| {
                touch.place.as_ref().is_some_and(|place| self.paths.exists(&place.real))
            }));
        }
        touches.extend(match verb {
            _ if reads => Vec::new(),
            "config" if options.has("--global --system") => {
                self.touch(Access::Write, &Arg::new(text_of(&self.site.home.join(".gitconfig"))))
            }
            "clone" if operands.len() > 1 => self.touch_all(Access::Fill, options.after(1)),
            "init" if !operands.is_empty() => self.touch_all(Access::Write, operands),
            "worktree" => self.touch_all(
                Access::Tree,
                options.after(1).iter().take(if first == "move" { 2 } else { 1 }),
            ),
            "rm" | "mv" | "restore" | "clean"
                if !operands.is_empty() && !operands.iter().any(is_wide) =>
            {
                self.touch_all(Access::Remove, operands)
            }
            "checkout" | "switch" if options.has("-b -c") && operands.is_empty() => {
                self.here(Access::Write)
            }
            "reset" if !options.has("--hard --merge --keep") => self.here(Access::Write),
            _ if among(verb, SWEEPING) || verb.contains(HOLE) => {
                [self.checkouts(Access::Tree), self.named(operands)].concat()
            }
            "add" | "commit" => self.checkouts(Access::Write),
            _ => [
                self.checkouts(Access::Write),
                self.named(operands),
                self.touch_all(Access::Name, options.values("--file")),
            ]
            .concat(),
        });
        touches
    }

    fn checkouts(&mut self, access: Access) -> Vec<Touch> {
        let tops: Vec<_> = self.tops().into_iter().map(Arg::new).collect();
        self.touch_all(access, &tops)
    }

    /// The top folder of each checkout that the shell may be in.
    fn tops(&mut self) -> Values {
        let top = |cwd: Option<std::path::PathBuf>| {
            let Some(cwd) = cwd else { return HOLE.into() };
            let is_top = |folder: &&std::path::Path| {
                *folder == self.site.workdir || self.paths.exists(&folder.join(".git"))
            };
            text_of(cwd.ancestors().find(is_top).unwrap_or(&cwd))
        };
        self.state.cwds.clone().into_iter().map(top).collect()
    }

    fn git_output(&mut self, verb: &str, options: &Options) -> Values {
        match verb {
            "rev-parse" if options.has("--show-toplevel") => self.tops(),
            "ls-files" | "grep" | "diff" if verb == "ls-files" || options.has("-l --name-only") => {
                let patterns: Vec<_> = options
                    .operands
                    .iter()
                    .filter(|arg| arg.text.starts_with('*'))
                    .cloned()
                    .collect();
                self.files_under(&[Arg::new(".")], &patterns, true)
            }
            _ => unknown(),
        }
    }
}

/// git matches these itself, at any depth.
fn is_wide(pathspec: &Arg) -> bool {
    pathspec.text.starts_with([':', '*'])
}
