//! Running git so that the person's settings apply and their programs don't.

use std::collections::BTreeSet;
use std::ffi::OsStr;
use std::io::{self, BufRead, BufReader, Seek, Write};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitStatus, Stdio};
use std::sync::{Arc, mpsc};
use std::thread;
use std::time::{Duration, Instant};

use baton_core::text::{clip, visible};
use baton_process::{Finished, Limit};

use crate::{Direct, Error, GitVersion, Result, Runner};

/// Variables that would aim git elsewhere, backdate a commit or change what an argument means. Git
/// sets several of them for its hooks and aliases, from where Baton may be called.
const REMOVED_VARIABLES: &[&str] = &[
    "GIT_ALTERNATE_OBJECT_DIRECTORIES",
    "GIT_ATTR_SOURCE",
    "GIT_AUTHOR_DATE",
    "GIT_COMMITTER_DATE",
    "GIT_COMMON_DIR",
    "GIT_CONFIG",
    "GIT_DIFF_OPTS",
    "GIT_DIR",
    "GIT_EXTERNAL_DIFF",
    "GIT_GLOB_PATHSPECS",
    "GIT_GRAFT_FILE",
    "GIT_ICASE_PATHSPECS",
    "GIT_IMPLICIT_WORK_TREE",
    "GIT_INDEX_FILE",
    "GIT_NAMESPACE",
    "GIT_NOGLOB_PATHSPECS",
    "GIT_OBJECT_DIRECTORY",
    "GIT_PREFIX",
    "GIT_QUARANTINE_PATH",
    "GIT_SHALLOW_FILE",
    "GIT_WORK_TREE",
];

const SETTINGS: &[&str] = &[
    "core.hooksPath=/dev/null",
    // Before 2.36, git takes `false` for the name of a program.
    "core.fsmonitor=",
    "core.ignoreStat=false",
    "core.quotePath=false",
    "core.safecrlf=false",
    "i18n.commitEncoding=UTF-8",
    "i18n.logOutputEncoding=UTF-8",
    "submodule.recurse=false",
];

/// How long the standard error of a git that has failed is read.
const STDERR_TIMEOUT: Duration = Duration::from_secs(2);
const NETWORK_TIMEOUT: Duration = Duration::from_secs(300);

/// One git process, not yet started.
pub struct Git {
    runner: Arc<dyn Runner>,
    command: Command,
    limit: Limit,
    networked: bool,
    folder: PathBuf,
    /// The arguments are kept apart from `command`, since settings have to come before them.
    args: Vec<Box<OsStr>>,
    input: Vec<u8>,
}

impl Git {
    /// A git that runs none of the repository's hooks and takes paths literally.
    pub fn new(runner: &Arc<dyn Runner>, limit: Limit, top: &Path, args: &[&str]) -> Self {
        let mut git = Self::as_user(runner, limit, top);
        git.command.args(["--no-optional-locks", "--literal-pathspecs"]);
        // A working copy that has lost its `.git` must not pass for part of a repository above it.
        git.env("GIT_CEILING_DIRECTORIES", top.parent().unwrap_or(top))
            .env("GIT_TERMINAL_PROMPT", "0")
            .settings(SETTINGS)
            .args(args)
    }

    /// A git as the person would run it in `top`, with their hooks and signer.
    pub fn as_user(runner: &Arc<dyn Runner>, limit: Limit, top: &Path) -> Self {
        let (runner, mut command) = (runner.clone(), runner.command("git"));
        for name in REMOVED_VARIABLES {
            command.env_remove(name);
        }
        command.arg("-C").arg(top);
        let (args, input) = Default::default();
        Self { runner, command, limit, networked: false, folder: top.to_owned(), args, input }
    }

    /// Prepares git for the network: it prompts for nothing, and is ended with all its helpers
    /// after [`NETWORK_TIMEOUT`].
    pub fn networked(self) -> Self {
        Self { limit: self.limit.at_most(NETWORK_TIMEOUT), networked: true, ..self }
            .env("GIT_ASKPASS", "")
            .env("GCM_INTERACTIVE", "never")
            .env("SSH_ASKPASS", "false")
            .env("SSH_ASKPASS_REQUIRE", "force")
    }

    /// Has new objects on disk when git exits, and refs too where git can.
    pub fn durable(self) -> Self {
        // A git that can't tell its version can't run either, and says why.
        match self.version() {
            Ok(version) if version < GitVersion::WITH_FSYNC_SETTING => {
                self.settings(&["core.fsyncObjectFiles=true"])
            }
            _ => self.settings(&["core.fsync=loose-object,reference", "core.fsyncMethod=batch"]),
        }
    }

    pub fn version(&self) -> Result<GitVersion> {
        GitVersion::cached(self.variable("PATH"), || {
            let folder = Path::new("/");
            let line =
                Self::new(&self.runner, self.limit.clone(), folder, &["--version"]).line()?;
            let unknown = || io::Error::other(format!("it gives its version as {line:?}"));
            GitVersion::parse(&line).ok_or_else(|| Error::NoGit(unknown()))
        })
    }

    pub fn settings(mut self, settings: &[&str]) -> Self {
        self.command.args(settings.iter().flat_map(|setting| ["-c", setting]));
        self
    }

    /// Makes `*` in a path a wildcard.
    pub fn globs(mut self) -> Self {
        self.command.arg("--no-literal-pathspecs");
        self
    }

    pub fn args(mut self, args: impl IntoIterator<Item: AsRef<OsStr>>) -> Self {
        self.args.extend(args.into_iter().map(|arg| arg.as_ref().into()));
        self
    }

    pub fn env(mut self, name: &str, value: impl AsRef<OsStr>) -> Self {
        self.command.env(name, value);
        self
    }

    /// The value that git will find in its environment.
    pub fn variable(&self, name: &str) -> Option<std::ffi::OsString> {
        match self.command.get_envs().find(|(set, _)| *set == name) {
            Some((_, value)) => value.map(OsStr::to_owned),
            None => std::env::var_os(name),
        }
    }

    pub fn input(self, input: Vec<u8>) -> Self {
        Self { input, ..self }
    }

    pub fn run(self) -> Result<()> {
        self.bytes().map(drop)
    }

    pub fn bytes(self) -> Result<Vec<u8>> {
        self.stream(read_all)
    }

    pub fn line(self) -> Result<String> {
        self.bytes().map(|output| first_line(&output))
    }

    /// Reads the paths that a command lists with `-z`.
    pub fn paths(self) -> Result<BTreeSet<PathBuf>> {
        Ok(fields(&self.bytes()?).map(|field| path(field).to_owned()).collect())
    }

    /// Returns whether git succeeded and its output, for a command that exits with 1 to say "no".
    pub fn success_and_output(self) -> Result<(bool, Vec<u8>)> {
        let mut output = Vec::new();
        let (status, result) = self.execute(|stdout| stdout.read_to_end(&mut output))?;
        if status.code() != Some(1) || output.is_empty() {
            result?;
        }
        Ok((status.success(), output))
    }

    /// Returns the first line of output, or `None` if git exits with 1 to say "no".
    pub fn line_if_found(self) -> Result<Option<String>> {
        let (status, output) = self.execute(read_all)?;
        if status.code() == Some(1) { Ok(None) } else { Ok(Some(first_line(&output?))) }
    }

    /// Hands the output to `read` as it comes, and drops what that leaves unread.
    pub fn stream<T>(self, read: impl FnOnce(&mut dyn BufRead) -> io::Result<T>) -> Result<T> {
        self.execute(read)?.1
    }

    /// The output, or `None` if git itself failed. A git that was stopped is still an error.
    pub fn bytes_if_ok(self) -> Result<Option<Vec<u8>>> {
        Ok(self.execute(read_all)?.1.ok())
    }

    /// Whether git succeeded, and what it and its hooks printed on both streams.
    pub fn combined_output(mut self) -> Result<(bool, Vec<u8>)> {
        // A pipe would stay open for as long as something that a hook left in the background.
        let mut log = tempfile::tempfile().map_err(Error::NoGit)?;
        let copy = || log.try_clone().map_err(Error::NoGit);
        self.command.stdout(copy()?).stderr(copy()?);
        let (status, ()) = self.spawn_and_wait(|| ())?;
        let output = log.rewind().and_then(|()| read_all(&mut BufReader::new(log)));
        Ok((status.success(), output.map_err(Error::NoGit)?))
    }

    /// As [`Self::run`], but an error ends with what was printed on both streams, as by a hook.
    pub fn run_with_hooks(self) -> Result<()> {
        let (verb, folder) = (self.verb(), self.folder.clone());
        let (succeeded, output) = self.combined_output()?;
        let output = without_logins(text(&output).trim());
        let message =
            visible(&output[output.ceil_char_boundary(output.len().saturating_sub(2000))..])
                .into_owned();
        if succeeded { Ok(()) } else { Err(Error::Git { verb, folder, message }) }
    }

    /// The outer error is a git that could not start or was stopped, the inner one a git that failed.
    fn execute<T>(
        mut self,
        read: impl FnOnce(&mut dyn BufRead) -> io::Result<T>,
    ) -> Result<(ExitStatus, Result<T>)> {
        let (stdout, stdout_end) = io::pipe().map_err(Error::NoGit)?;
        let (stderr, stderr_end) = io::pipe().map_err(Error::NoGit)?;
        self.command.stdout(stdout_end).stderr(stderr_end);
        let (verb, folder) = (self.verb(), self.folder.clone());
        let message = read_in_background(stderr);
        let (status, value) = self.spawn_and_wait(|| {
            let mut stdout = BufReader::with_capacity(1 << 16, stdout);
            let value = read(&mut stdout)?;
            io::copy(&mut stdout, &mut io::sink()).map(|_| value)
        })?;
        if status.success() {
            return Ok((status, Ok(value.map_err(Error::NoGit)?)));
        }
        let message = match message().trim() {
            "" => status.to_string(),
            message => clip(&visible(&without_logins(message)), 2000).into_owned(),
        };
        Ok((status, Err(Error::Git { verb, folder, message })))
    }

    /// Runs git under its limit, while `read` takes its output.
    fn spawn_and_wait<T>(self, read: impl FnOnce() -> T) -> Result<(ExitStatus, T)> {
        let verb = self.verb();
        let Self { mut command, limit, networked, folder, args, input, .. } = self;
        command.args(&args).stdin(if input.is_empty() { Stdio::null() } else { Stdio::piped() });
        let reason = match limit.check() {
            Err(reason) => reason,
            Ok(()) => {
                let ran = baton_process::run(command, &limit, |child| {
                    if let Some(mut stdin) = child.stdin.take() {
                        // A git that stops reading gives the reason when it exits.
                        thread::spawn(move || stdin.write_all(&input));
                    }
                    read()
                });
                match ran.map_err(Error::NoGit)? {
                    (Finished { stopped: Some(reason), .. }, _) => reason,
                    (Finished { status, .. }, value) => return Ok((status, value)),
                }
            }
        };
        Err(Error::GitStopped { verb, folder, reason, networked })
    }

    fn verb(&self) -> String {
        self.args.first().map(|verb| text(verb.as_bytes())).unwrap_or_default()
    }
}

/// The version of the git on this process's `PATH`.
pub fn installed_git() -> Result<GitVersion> {
    let runner: Arc<dyn Runner> = Arc::new(Direct);
    Git::as_user(&runner, runner.limit(), Path::new("/")).version()
}

/// Starts reading git's standard error, and returns a function that gives it once git has exited. A
/// filter or a hook may have left a process behind that holds it open for good.
fn read_in_background(stderr: io::PipeReader) -> impl FnOnce() -> String {
    let (sender, lines) = mpsc::channel();
    thread::spawn(move || {
        let mut lines = BufReader::new(stderr).split(b'\n').map_while(io::Result::ok);
        lines.try_for_each(|line| sender.send(text(&line) + "\n"))
    });
    move || {
        let deadline = Instant::now() + STDERR_TIMEOUT;
        let next = || lines.recv_timeout(deadline.checked_duration_since(Instant::now())?).ok();
        std::iter::from_fn(next).collect()
    }
}

/// Drops what stands before the `@` of each URL: a password, or a token in place of a name.
fn without_logins(message: &str) -> String {
    let mut parts = message.split("://");
    let mut clean = parts.next().unwrap_or_default().to_owned();
    for part in parts {
        let url = part.split(char::is_whitespace).next().unwrap_or_default();
        clean.push_str("://");
        clean.push_str(&part[url.rfind('@').map_or(0, |at| at + 1)..]);
    }
    clean
}

fn read_all(output: &mut dyn BufRead) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    output.read_to_end(&mut bytes).map(|_| bytes)
}

fn first_line(output: &[u8]) -> String {
    text(output).lines().next().unwrap_or_default().to_owned()
}

pub fn text(bytes: &[u8]) -> String {
    String::from_utf8_lossy(bytes).into_owned()
}

pub fn path(bytes: &[u8]) -> &Path {
    Path::new(OsStr::from_bytes(bytes))
}

/// The fields of output written with `-z`.
pub fn fields(output: &[u8]) -> impl Iterator<Item = &[u8]> {
    output.split(|&byte| byte == 0).filter(|field| !field.is_empty())
}

/// Joins fields as input for a command that reads with `-z`.
pub fn terminated(fields: impl IntoIterator<Item: AsRef<OsStr>>) -> Vec<u8> {
    let mut input = Vec::new();
    for field in fields {
        input.extend(field.as_ref().as_bytes());
        input.push(0);
    }
    input
}
