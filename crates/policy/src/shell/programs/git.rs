//! git: its global options, the commands that it starts, and the checkout that it changes.

use super::Invocation;
use super::options::Options;
use crate::git_commands;
use crate::shell::expand::{Arg, text_of, texts};
use crate::shell::state::{Values, unknown};
use crate::shell::walker::Walker;
use crate::step::{Access, FileAccess, StepKind};
use crate::words::{UNKNOWN, in_list};

const GLOBAL_VALUE_OPTIONS: &str =
    "-C -c --git-dir --work-tree --namespace --config-env --attr-source";
const VALUE_OPTIONS: &str = "-m --message -F --file -b -B -c -x --exec -S -G -e --grep --author --format --output -o --depth --branch";
const READING: &str = "status log diff show blame grep ls-files ls-tree ls-remote rev-parse rev-list \
    cat-file describe shortlog reflog merge-base name-rev for-each-ref show-ref check-ignore \
    diff-tree range-diff count-objects version help archive format-patch";
/// Subcommands that only list when they have no operand.
const LISTING: &str = "branch tag remote";
/// Subcommands that can replace or remove any file of the checkout.
const CHANGES_ANY_FILE: &str = "clean stash checkout switch restore reset merge pull rebase revert cherry-pick \
    am apply rm mv read-tree checkout-index sparse-checkout bisect";

impl Walker<'_, '_> {
    pub(super) fn git(&mut self, call: Invocation<'_>) -> Option<Values> {
        (call.name == "git").then_some(())?;
        let global = Options::leading(call.args, GLOBAL_VALUE_OPTIONS);
        Some(self.in_subshell(|walk| {
            global.values("-C").for_each(|folder| walk.go_to(folder));
            walk.cd_may_fail = false;
            let from_variable = walk
                .state
                .get("GIT_WORK_TREE")
                .and_then(|variable| variable.values.first())
                .map(|tree| Arg::unmarked(tree));
            global.values("--work-tree").chain(&from_variable).for_each(|tree| walk.go_to(tree));
            for (key, value) in
                global.values("-c").filter_map(|setting| setting.text.split_once('='))
            {
                walk.git_setting(key, value, global.after(1));
            }
            let verb = global.operands.first().map_or("", |verb| verb.text.as_str());
            let options = Options::parse(global.after(1), VALUE_OPTIONS);
            let mut step = call.step(StepKind::Program, walk.git_accesses(verb, &options));
            let tops = walk.checkout_roots();
            let is_redirected = global.has("--git-dir --work-tree") || from_variable.is_some();
            step.is_own_git_state = walk.is_own_git_state(verb, &options, &tops) && !is_redirected;
            walk.note_new_repository(verb, &options);
            walk.record(
                step.with_words([vec!["git".to_owned()], texts(&global.operands)].concat()),
            );
            if !verb.is_empty() && !git_commands::is_known(verb) {
                for value in walk.git_aliases(verb) {
                    walk.git_setting("alias.", &value, global.after(1));
                }
            }
            walk.git_commands(verb, global.after(1), &options);
            walk.git_output(verb, &options)
        }))
    }

    /// Walks the command in a git setting that contains one, such as an alias.
    fn git_setting(&mut self, key: &str, value: &str, args: &[Arg]) {
        let key = key.to_lowercase();
        let quote = |arg: &Arg| format!(" '{}'", arg.text.replace('\'', r"'\''"));
        let args = || args.iter().map(quote).collect::<String>();
        let text = match value.strip_prefix('!') {
            Some(text) if key.starts_with("alias.") => format!("{text}{}", args()),
            Some(text) => text.to_owned(),
            None if key.starts_with("alias.") => format!("git {value}{}", args()),
            None if in_list(
                &key,
                "core.pager core.editor core.fsmonitor sequence.editor diff.external",
            ) =>
            {
                value.to_owned()
            }
            // These make a plain `git gc` or `git fetch` do what these options do.
            None if key.starts_with("gc.") && key.contains("expire") => "git gc --prune".to_owned(),
            None if key == "fetch.prunetags" => "git fetch --prune-tags".to_owned(),
            None => return,
        };
        self.in_subshell(|walk| walk.shell_text(&text, &unknown()));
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

    fn git_accesses(&mut self, verb: &str, options: &Options) -> Vec<FileAccess> {
        let operands = &options.operands;
        let first = operands.first().map_or("", |first| first.text.as_str());
        let mut accesses = self.access_all(
            Access::Write,
            options.values(if verb == "archive" { "--output -o" } else { "--output" }),
        );
        let reads = verb.is_empty()
            || in_list(verb, READING)
            || in_list(verb, LISTING) && operands.is_empty()
            || in_list(verb, "stash worktree") && in_list(first, "list show")
            || verb == "clean" && options.has("-n --dry-run")
            || verb == "config"
                && (options.has("--get --get-all --get-regexp")
                    || first == "get"
                    || operands.len() < 2 && !options.has("--unset --unset-all --remove-section"));
        if reads || in_list(verb, "add commit") {
            // Most operands are revisions, so only those that exist are taken for paths.
            let named = self.access_all(Access::Read, operands).into_iter();
            accesses.extend(named.filter(|file| {
                file.path.as_ref().is_some_and(|path| self.paths.exists(&path.real))
            }));
        }
        accesses.extend(match verb {
            _ if reads => Vec::new(),
            "config" if options.has("--global --system") => {
                self.access(Access::Write, &Arg::new(text_of(&self.run.home.join(".gitconfig"))))
            }
            "clone" if operands.len() > 1 => self.access_all(Access::AddFiles, options.after(1)),
            "init" if !operands.is_empty() => self.access_all(Access::Write, operands),
            "worktree" => self.access_all(
                Access::WriteTree,
                options.after(1).iter().take(if first == "move" { 2 } else { 1 }),
            ),
            "rm" | "mv" | "restore" | "clean"
                if !operands.is_empty() && !operands.iter().any(is_recursive_pathspec) =>
            {
                self.access_all(Access::Remove, operands)
            }
            "checkout" | "switch" if options.has("-b -c") && operands.is_empty() => {
                self.access_cwd(Access::Write)
            }
            "reset" if !options.has("--hard --merge --keep") => self.access_cwd(Access::Write),
            _ if in_list(verb, CHANGES_ANY_FILE) || verb.contains(UNKNOWN) => {
                [self.access_checkouts(Access::WriteTree), self.mentioned_paths(operands)].concat()
            }
            "add" | "commit" => self.access_checkouts(Access::Write),
            _ => [
                self.access_checkouts(Access::Write),
                self.mentioned_paths(operands),
                self.access_all(Access::Mention, options.values("--file")),
            ]
            .concat(),
        });
        accesses
    }

    fn access_checkouts(&mut self, access: Access) -> Vec<FileAccess> {
        let tops: Vec<_> = self.checkout_roots().into_iter().map(Arg::new).collect();
        self.access_all(access, &tops)
    }

    /// Returns the top folder of each checkout that the shell may be in.
    fn checkout_roots(&mut self) -> Values {
        let top = |cwd: Option<std::path::PathBuf>| {
            let Some(cwd) = cwd else { return UNKNOWN.into() };
            let is_top = |folder: &&std::path::Path| {
                *folder == self.run.workdir || self.paths.exists(&folder.join(".git"))
            };
            text_of(cwd.ancestors().find(is_top).unwrap_or(&cwd))
        };
        self.state.cwds.clone().into_iter().map(top).collect()
    }

    fn git_output(&mut self, verb: &str, options: &Options) -> Values {
        match verb {
            "rev-parse" if options.has("--show-toplevel") => self.checkout_roots(),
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

/// Whether git itself expands a pathspec, matching files at any depth.
fn is_recursive_pathspec(pathspec: &Arg) -> bool {
    pathspec.text.starts_with([':', '*'])
}
