//! Committing with the person's own identity, hooks and signer.
//!
//! These are the steps of `git commit`, taken one by one. That command would commit to whichever
//! branch is checked out by the time its hooks are done, and not say which commit it made.

use std::ffi::OsStr;
use std::fs;
use std::path::Path;

use baton_core::ids::CommitId;
use tempfile::NamedTempFile;

use super::types::{LandRequest, Landing};
use crate::discover::git_dir;
use crate::git::{self, Git};
use crate::{Error, GitVersion, Result, Workspace};

/// How many lines of a refusal are kept, the last ones.
const LINES_KEPT: usize = 60;

/// Stands in for `git hook run`. Git gives an alias the folder and environment of a hook.
const HOOK_ALIAS: &str = r#"alias.baton-hook=!run() {
    hook=$(git rev-parse --path-format=absolute --git-path "hooks/$1") || return
    shift
    if test -x "$hook"; then "$hook" "$@"; fi
}; run"#;

/// The inner error is what git and its hooks printed when they refused.
type Outcome<T = ()> = Result<Result<T, String>>;

impl Workspace {
    /// Runs the hooks that come before a commit of `index`, and returns its message. `pre-commit`
    /// runs for a merge too, since it has seen none of the checkpoint commits.
    pub(super) fn run_commit_hooks(
        &self,
        landing: &Landing,
        request: &LandRequest,
        index: &Path,
    ) -> Outcome<Vec<u8>> {
        let author = match refusal(self.git(&["var", "GIT_AUTHOR_IDENT"]).line())? {
            Ok(author) => author,
            Err(said) => return Ok(Err(said)),
        };
        let (name, rest) = author.split_once(" <").unwrap_or_default();
        let (email, date) = rest.split_once("> ").unwrap_or_default();
        let file = message_file(&self.with_trailer(request.message, landing)?)?;
        let path = file.path().as_os_str();
        let hooks: [(&str, &[&OsStr]); 4] = [
            ("pre-merge-commit", &[]),
            ("pre-commit", &[]),
            ("prepare-commit-msg", &[path, "message".as_ref()]),
            ("commit-msg", &[path]),
        ];
        for (hook, args) in &hooks[usize::from(request.squash)..] {
            if *hook == "commit-msg" {
                // Some hooks read it from there, and not from their argument.
                let usual = git_dir(&self.top)?.join("COMMIT_EDITMSG");
                fs::write(&usual, read(&file)?).map_err(Error::io("write", &usual))?;
            }
            let git = self
                .hook_command(hook, args)?
                .env("GIT_INDEX_FILE", index)
                .env("GIT_EDITOR", ":")
                .env("GIT_AUTHOR_NAME", name)
                .env("GIT_AUTHOR_EMAIL", email)
                .env("GIT_AUTHOR_DATE", format!("@{date}"));
            if let Err(said) = outcome(git)? {
                return Ok(Err(said));
            }
        }
        read(&file).map(Ok)
    }

    /// Commits the landing's tree. Of the hooks only `commit-msg` runs: the others would look at
    /// the checkout's files. The inner error is what git or that hook printed when it refused.
    pub fn commit_tree_as_user(
        &self,
        landing: &Landing,
        parents: &[&CommitId],
        message: &str,
    ) -> Outcome<CommitId> {
        let file = message_file(&self.with_trailer(message, landing)?)?;
        if let Err(output) = self.hook("commit-msg", &[file.path().as_ref()])? {
            return Ok(Err(output));
        }
        self.commit_as_user(&landing.tree, parents, read(&file)?)
    }

    /// Makes a commit on no ref, signed if the person's are.
    pub(super) fn commit_as_user(
        &self,
        tree: &str,
        parents: &[&CommitId],
        message: Vec<u8>,
    ) -> Outcome<CommitId> {
        let message = self.git(&["stripspace"]).input(message).bytes()?;
        if message.is_empty() {
            return Ok(Err("a hook has emptied the commit's message".into()));
        }
        // Unlike `git commit`, this command does not read the setting.
        let signs = self.git(&["config", "--type=bool", "commit.gpgSign"]).line_if_found()?;
        let commit = self
            .git(&["commit-tree", tree])
            .args(parents.iter().flat_map(|parent| ["-p", &parent.0]))
            .args(signs.filter(|signs| signs == "true").map(|_| "--gpg-sign"))
            .input(message)
            .durable();
        refusal(commit.line().map(CommitId))
    }

    /// Moves a ref that is still at `old`, with the `reference-transaction` hook.
    pub(super) fn update_ref_as_user(&self, name: &str, new: &CommitId, old: &CommitId) -> Outcome {
        let reason = format!("land: {}", self.subject(new)?);
        let update = ["update-ref", "-m", &reason, "--", name, &new.0, &old.0];
        outcome(self.users_git().durable().args(update))
    }

    pub(super) fn hook(&self, name: &str, args: &[&OsStr]) -> Outcome {
        outcome(self.hook_command(name, args)?)
    }

    fn hook_command(&self, name: &str, args: &[&OsStr]) -> Result<Git> {
        let git = match self.git_version()? < GitVersion::WITH_HOOK_RUN {
            true => self.users_git().settings(&[HOOK_ALIAS]).args(["baton-hook", name]),
            false => self.users_git().args(["hook", "run", "--ignore-missing", name, "--"]),
        };
        Ok(git.args(args))
    }

    fn users_git(&self) -> Git {
        Git::as_user(&self.runner, self.limit(), &self.top)
    }
}

fn outcome(git: Git) -> Outcome {
    let (succeeded, output) = git.combined_output()?;
    if succeeded {
        return Ok(Ok(()));
    }
    let output = git::text(&output);
    let lines: Vec<_> = output.trim().lines().collect();
    Ok(Err(lines[lines.len().saturating_sub(LINES_KEPT)..].join("\n")))
}

/// Takes a git that failed for one that refused.
fn refusal<T>(result: Result<T>) -> Outcome<T> {
    match result {
        Err(Error::Git { message, .. }) => Ok(Err(message)),
        result => result.map(Ok),
    }
}

fn message_file(text: &[u8]) -> Result<NamedTempFile> {
    NamedTempFile::with_prefix("baton-message-")
        .and_then(|file| fs::write(&file, text).map(|()| file))
        .map_err(Error::io("write a file in", &std::env::temp_dir()))
}

/// By its path, since a hook may have replaced the file.
fn read(file: &NamedTempFile) -> Result<Vec<u8>> {
    fs::read(file.path()).map_err(Error::io("read", file.path()))
}
