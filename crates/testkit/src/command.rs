//! Running a command with a deadline and keeping what it printed.

use std::ffi::OsStr;
use std::fmt;
use std::io::{Read, Write};
use std::os::unix::process::ExitStatusExt;
use std::path::{Path, PathBuf};
use std::process::{Child, ChildStdin, Command, Stdio};
use std::sync::{Arc, Mutex};
use std::thread::JoinHandle;
use std::time::Duration;

use rustix::process::Signal;
use serde_json::Value;

use crate::process;
use crate::wait::{DEADLINE, poll};

/// A command that a [`Scene`](crate::Scene) has prepared.
#[must_use = "a command does nothing until it is run"]
pub struct Cmd {
    command: Command,
    input: Input,
    deadline: Duration,
}

enum Input {
    None,
    Bytes(Vec<u8>),
    Open,
}

impl Cmd {
    pub(crate) fn new(command: Command) -> Self {
        Self { command, input: Input::None, deadline: DEADLINE }
    }

    pub fn arg(self, arg: impl AsRef<OsStr>) -> Self {
        self.args([arg])
    }

    pub fn args(mut self, args: impl IntoIterator<Item: AsRef<OsStr>>) -> Self {
        self.command.args(args);
        self
    }

    pub fn env(mut self, name: &str, value: impl AsRef<OsStr>) -> Self {
        self.command.env(name, value);
        self
    }

    pub fn env_remove(mut self, name: &str) -> Self {
        self.command.env_remove(name);
        self
    }

    /// A relative folder counts from the project.
    pub fn cwd(mut self, folder: impl AsRef<Path>) -> Self {
        let base = self.command.get_current_dir().map(PathBuf::from).unwrap_or_default();
        self.command.current_dir(base.join(folder));
        self
    }

    /// All of standard input, which is otherwise empty.
    pub fn stdin(self, input: impl Into<Vec<u8>>) -> Self {
        Self { input: Input::Bytes(input.into()), ..self }
    }

    /// Keeps standard input open for [`Running::send`].
    pub fn stdin_open(self) -> Self {
        Self { input: Input::Open, ..self }
    }

    pub fn deadline(self, deadline: Duration) -> Self {
        Self { deadline, ..self }
    }

    /// For wiring up the standard streams by hand.
    pub fn into_std(self) -> Command {
        self.command
    }

    #[track_caller]
    pub fn run(self) -> Ran {
        self.spawn().wait()
    }

    /// Runs the command, which must succeed.
    #[track_caller]
    pub fn ok(self) -> Ran {
        self.run().ok()
    }

    /// Runs the command, which must succeed and print JSON.
    #[track_caller]
    pub fn json(self) -> Value {
        self.ok().json()
    }

    #[track_caller]
    pub fn spawn(mut self) -> Running {
        let words = [self.command.get_program()].into_iter().chain(self.command.get_args());
        let line = words.map(OsStr::to_string_lossy).collect::<Vec<_>>().join(" ");
        let stdin = if matches!(self.input, Input::None) { Stdio::null() } else { Stdio::piped() };
        self.command.stdin(stdin).stdout(Stdio::piped()).stderr(Stdio::piped());
        let mut child = match self.command.spawn() {
            Ok(child) => child,
            Err(error) => panic!("could not start `{line}`: {error}"),
        };
        let mut stdin = child.stdin.take();
        if let Input::Bytes(bytes) = self.input
            && let Some(mut pipe) = stdin.take()
        {
            // A command may refuse its input before it has read all of it.
            std::thread::spawn(move || drop(pipe.write_all(&bytes)));
        }
        let stdout = Capture::start(child.stdout.take().expect("stdout is piped"));
        let stderr = Capture::start(child.stderr.take().expect("stderr is piped"));
        Running { line, child, stdin, stdout, stderr, deadline: self.deadline }
    }
}

struct Capture {
    bytes: Arc<Mutex<Vec<u8>>>,
    reader: JoinHandle<()>,
}

impl Capture {
    fn start(mut pipe: impl Read + Send + 'static) -> Self {
        let bytes = Arc::<Mutex<Vec<u8>>>::default();
        let sink = Arc::clone(&bytes);
        let reader = std::thread::spawn(move || {
            let mut chunk = [0; 65536];
            while let Ok(length @ 1..) = pipe.read(&mut chunk) {
                sink.lock().unwrap().extend_from_slice(&chunk[..length]);
            }
        });
        Self { bytes, reader }
    }

    fn text(&self) -> String {
        String::from_utf8_lossy(&self.bytes.lock().unwrap()).into_owned()
    }
}

/// A started command. Dropping it kills it.
pub struct Running {
    line: String,
    child: Child,
    stdin: Option<ChildStdin>,
    stdout: Capture,
    stderr: Capture,
    deadline: Duration,
}

impl Running {
    pub fn pid(&self) -> u32 {
        self.child.id()
    }

    /// What it has printed so far.
    pub fn stdout(&self) -> String {
        self.stdout.text()
    }

    pub fn stderr(&self) -> String {
        self.stderr.text()
    }

    /// Writes a line to a command started with [`Cmd::stdin_open`].
    pub fn send(&mut self, line: impl fmt::Display) {
        let stdin = self.stdin.as_mut().expect("the command was started with `stdin_open`");
        stdin.write_all(format!("{line}\n").as_bytes()).expect("the command reads its input");
    }

    pub fn is_running(&mut self) -> bool {
        matches!(self.child.try_wait(), Ok(None))
    }

    pub fn signal(&mut self, signal: Signal) {
        if self.is_running() {
            process::send(self.pid(), signal);
        }
    }

    /// Until either stream holds `text`.
    #[track_caller]
    pub fn wait_for(&self, text: &str) {
        let printed = || self.stdout().contains(text) || self.stderr().contains(text);
        let seen = poll(self.deadline, || printed().then_some(()));
        assert!(seen.is_some(), "{text:?} was never printed\n{}", self.so_far(-1));
    }

    /// Closes standard input, then waits as a shell's `$(…)` does: for the exit and the end of the output.
    #[track_caller]
    pub fn wait(mut self) -> Ran {
        self.stdin = None;
        let Some(status) = poll(self.deadline, || self.child.try_wait().ok().flatten()) else {
            panic!("still running after {:?}\n{}", self.deadline, self.so_far(-1));
        };
        let code = status.code().unwrap_or_else(|| 128 + status.signal().unwrap_or_default());
        let closed = || self.stdout.reader.is_finished() && self.stderr.reader.is_finished();
        let closed = poll(self.deadline, || closed().then_some(()));
        assert!(closed.is_some(), "a process left behind holds the output\n{}", self.so_far(code));
        self.so_far(code)
    }

    fn so_far(&self, code: i32) -> Ran {
        Ran { command: self.line.clone(), code, stdout: self.stdout(), stderr: self.stderr() }
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

/// A finished command.
#[derive(Clone, Debug)]
pub struct Ran {
    pub command: String,
    /// The exit code, or 128 plus the signal.
    pub code: i32,
    pub stdout: String,
    pub stderr: String,
}

impl Ran {
    #[track_caller]
    pub fn ok(self) -> Self {
        self.exits(0)
    }

    #[track_caller]
    pub fn exits(self, code: i32) -> Self {
        assert!(self.code == code, "expected exit code {code}\n{self}");
        self
    }

    /// Asserts that either stream holds `text`.
    #[track_caller]
    pub fn says(self, text: &str) -> Self {
        let said = self.stdout.contains(text) || self.stderr.contains(text);
        assert!(said, "expected {text:?}\n{self}");
        self
    }

    #[track_caller]
    pub fn json(&self) -> Value {
        self.parse(&self.stdout)
    }

    /// One value for each line of standard output.
    pub fn json_lines(&self) -> Vec<Value> {
        self.stdout.lines().map(|line| self.parse(line)).collect()
    }

    #[track_caller]
    fn parse(&self, text: &str) -> Value {
        match serde_json::from_str(text) {
            Ok(value) => value,
            Err(error) => panic!("expected JSON: {error}\n{self}"),
        }
    }
}

impl fmt::Display for Ran {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { command, code, stdout, stderr } = self;
        write!(f, "$ {command}\nexit: {code}\n--- stdout\n{stdout}\n--- stderr\n{stderr}")
    }
}
