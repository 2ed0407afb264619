//! Running git so that the person's settings apply and their programs don't.

use std::collections::BTreeSet;
use std::ffi::OsStr;
use std::io::{self, BufRead, BufReader, Write};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitStatus, Stdio};
use std::sync::mpsc;
use std::thread;
use std::time::{Duration, Instant};

use baton_core::text::{clip, visible};

use crate::{Error, Result, Runner};

/// Variables that would aim git elsewhere, backdate a commit or change what an argument means. Git
/// sets several of them for its hooks and aliases, from where Baton may be called.
pub const INHERITED: &[&str] = &[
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
    "core.fsmonitor=false",
    "core.ignoreStat=false",
    "core.quotePath=false",
    "core.safecrlf=false",
    "i18n.commitEncoding=UTF-8",
    "i18n.logOutputEncoding=UTF-8",
    "submodule.recurse=false",
];

/// Settings under which new objects and refs are on disk when git exits.
pub const DURABLE: &[&str] = &["core.fsync=loose-object,reference", "core.fsyncMethod=batch"];

/// How long the standard error of a git that has failed is read.
const LAST_WORDS: Duration = Duration::from_secs(2);
const NETWORK_SECONDS: u32 = 300;
/// How `timeout` exits when the time is up.
const TIMED_OUT: i32 = 124;

/// One git process, not yet started.
pub struct Git {
    command: Command,
    folder: PathBuf,
    /// Kept apart from `command`, since settings have to come before them.
    args: Vec<Box<OsStr>>,
    input: Vec<u8>,
}

impl Git {
    pub fn new(runner: &dyn Runner, top: &Path, args: &[&str]) -> Self {
        Self::with(runner.command("git"), top, args)
    }

    /// A git that may reach for the network. It asks nobody for anything, and is ended with all
    /// its helpers after [`NETWORK_SECONDS`].
    pub fn networked(runner: &dyn Runner, top: &Path, args: &[&str]) -> Self {
        let mut command = runner.command("timeout");
        command.args(["--kill-after=5", &NETWORK_SECONDS.to_string(), "git"]);
        Self::with(command, top, args)
            .env("GIT_ASKPASS", "")
            .env("GCM_INTERACTIVE", "never")
            .env("SSH_ASKPASS", "false")
            .env("SSH_ASKPASS_REQUIRE", "force")
    }

    fn with(mut command: Command, top: &Path, args: &[&str]) -> Self {
        for name in INHERITED {
            command.env_remove(name);
        }
        // A working copy that has lost its `.git` must not pass for part of a repository above it.
        command.env("GIT_CEILING_DIRECTORIES", top.parent().unwrap_or(top));
        command.env("GIT_TERMINAL_PROMPT", "0");
        command.arg("-C").arg(top).args(["--no-optional-locks", "--literal-pathspecs"]);
        Self { command, folder: top.to_owned(), args: Vec::new(), input: Vec::new() }
            .settings(SETTINGS)
            .args(args)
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

    /// For a command that says "no" by exiting with 1, and has output either way.
    pub fn verdict(self) -> Result<(bool, Vec<u8>)> {
        let mut output = Vec::new();
        let (status, result) = self.execute(|stdout| stdout.read_to_end(&mut output))?;
        if status.code() != Some(1) || output.is_empty() {
            result?;
        }
        Ok((status.success(), output))
    }

    /// For a question that git answers with "no" by exiting with 1.
    pub fn answer(self) -> Result<Option<String>> {
        let (status, output) = self.execute(read_all)?;
        if status.code() == Some(1) { Ok(None) } else { Ok(Some(first_line(&output?))) }
    }

    /// Hands the output to `read` as it comes, and drops what that leaves unread.
    pub fn stream<T>(self, read: impl FnOnce(&mut dyn BufRead) -> io::Result<T>) -> Result<T> {
        self.execute(read)?.1
    }

    fn execute<T>(
        self,
        read: impl FnOnce(&mut dyn BufRead) -> io::Result<T>,
    ) -> Result<(ExitStatus, Result<T>)> {
        let Self { mut command, folder, args, input } = self;
        let (stdout, stdout_end) = io::pipe().map_err(Error::NoGit)?;
        let (stderr, stderr_end) = io::pipe().map_err(Error::NoGit)?;
        command.args(&args).stdout(stdout_end).stderr(stderr_end);
        command.stdin(if input.is_empty() { Stdio::null() } else { Stdio::piped() });
        let mut child = command.spawn().map_err(Error::NoGit)?;
        // It holds the pipes' writing ends, and the reads below last until those are closed.
        drop(command);

        let said = listen(stderr);
        let value = thread::scope(|scope| {
            if let Some(mut stdin) = child.stdin.take() {
                // A git that stops reading gives the reason when it exits.
                scope.spawn(move || stdin.write_all(&input));
            }
            let mut stdout = BufReader::with_capacity(1 << 16, stdout);
            let value = read(&mut stdout)?;
            io::copy(&mut stdout, &mut io::sink()).map(|_| value)
        });
        let status = child.wait().map_err(Error::NoGit)?;
        if status.success() {
            return Ok((status, value.map_err(Error::NoGit)));
        }
        let said = match said().trim() {
            _ if status.code() == Some(TIMED_OUT) => {
                format!("it did not finish within {NETWORK_SECONDS} seconds")
            }
            "" => status.to_string(),
            said => clip(&visible(&without_logins(said)), 2000).into_owned(),
        };
        let verb = args.first().map(|verb| text(verb.as_bytes())).unwrap_or_default();
        Ok((status, Err(Error::Git { verb, folder, said })))
    }
}

/// Reads git's standard error, and gives a way to get it once git has exited. A filter or a hook
/// may have left a process behind that holds it open for good.
fn listen(stderr: io::PipeReader) -> impl FnOnce() -> String {
    let (sender, lines) = mpsc::channel();
    thread::spawn(move || {
        let mut lines = BufReader::new(stderr).split(b'\n').map_while(io::Result::ok);
        lines.try_for_each(|line| sender.send(text(&line) + "\n"))
    });
    move || {
        let deadline = Instant::now() + LAST_WORDS;
        let next = || lines.recv_timeout(deadline.checked_duration_since(Instant::now())?).ok();
        std::iter::from_fn(next).collect()
    }
}

/// Drops what stands before the `@` of each URL: a password, or a token in place of a name.
fn without_logins(said: &str) -> String {
    let mut parts = said.split("://");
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

/// Input for a command that reads with `-z`.
pub fn terminated(fields: impl IntoIterator<Item: AsRef<OsStr>>) -> Vec<u8> {
    let mut input = Vec::new();
    for field in fields {
        input.extend(field.as_ref().as_bytes());
        input.push(0);
    }
    input
}
