//! Running a command and keeping its exit status, test counts and the end of its output.

mod junit;
mod output;
mod signals;

use std::io;
use std::os::unix::process::ExitStatusExt;
use std::path::PathBuf;
use std::process::Command;
use std::thread;
use std::time::Instant;

use baton_core::evidence::{Outcome, Secrets, Stream, TestFormat};
use baton_core::failure::Hinted;
use baton_core::launch::{Environment, Exit};
use baton_core::task::TestCommand;
use baton_core::text;
use baton_process::{Finished, Limit, Stopped};
use rustix::process::{Pid, Signal};

use junit::{Report, ReportError};
use signals::SignalForwarder;

pub struct Capture<'a> {
    /// The command to run. Its standard input stays as the caller set it.
    pub command: Command,
    /// The words that `command` runs.
    pub counted: &'a TestCommand,
    /// Counts only this runner's summaries; none then means zero tests.
    pub format: Option<TestFormat>,
    /// Takes the counts from this report, relative to the command's folder, and not from the output.
    pub junit: Option<PathBuf>,
    /// The values of this environment's secret variables are masked in the output that is kept,
    /// as are the secrets in the command's arguments.
    pub env: &'a Environment,
    /// Whether this process acts as the command: it passes the output on, and forwards
    /// INT, TERM, HUP and QUIT, which from then on no longer end it.
    pub echo: bool,
    /// A command that is stopped at this limit ends with a signal, however it exits.
    pub limit: &'a Limit,
}

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("could not start {program:?}")]
    Start { program: String, source: io::Error },
    #[error("could not follow the command")]
    Follow(#[from] io::Error),
    #[error(transparent)]
    Report(#[from] ReportError),
}

impl Hinted for Error {
    fn hint(&self) -> Option<String> {
        let hint = match self {
            Self::Start { .. } => "check the program's name; run a shell line as `sh -c 'LINE'`",
            Self::Follow(_) => return None,
            Self::Report(_) => {
                "give `--junit` the file that the test runner is told to write its JUnit XML to"
            }
        };
        Some(hint.into())
    }
}

/// Runs the command to its end. What it leaves in the background is not waited for.
pub fn run(capture: Capture) -> Result<Outcome, Error> {
    let Capture { mut command, counted, format, junit, env, echo, limit } = capture;
    let folder = command.get_current_dir().map(PathBuf::from).unwrap_or_default();
    let program = command.get_program().to_string_lossy().into_owned();
    let mut secrets = Secrets::of(env);
    command.get_args().for_each(|argument| secrets.learn(&argument.to_string_lossy()));
    let report = junit.map(|path| Report::expect(folder.join(path)));

    let ((stdout, stdout_end), (stderr, stderr_end)) = (io::pipe()?, io::pipe()?);
    let (exited, running) = io::pipe()?;
    command.stdout(stdout_end).stderr(stderr_end);
    // Signals must be forwarded also while the output is stuck behind a slow reader.
    let hides_progress = counted.added_verbose;
    let reader =
        thread::spawn(move || output::read([stdout, stderr], &exited, echo, hides_progress));
    let started = Instant::now();
    let (Finished { status, stopped }, forwarder) = baton_process::run(command, limit, |child| {
        echo.then(|| SignalForwarder::until_exit(Pid::from_child(child), !limit.is_unlimited()))
    })
    .map_err(|source| Error::Start { program, source })?;
    let duration = started.elapsed();
    drop(running);
    if let Some(forwarder) = forwarder {
        forwarder?.wait_for_output(|| reader.is_finished());
    }
    let mut transcript = reader.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))?;

    let exit = match status.code() {
        Some(code) if stopped.is_none() => Exit::Code(code),
        _ => Exit::Signal(status.signal().unwrap_or(Signal::TERM.as_raw())),
    };
    if let Some(stopped) = stopped {
        let note = match stopped {
            Stopped::TimedOut(limit) => {
                format!("\n[stopped at the time limit of {}]\n", text::duration(limit))
            }
            Stopped::Cancelled => "\n[cancelled]\n".into(),
        };
        transcript.feed(Stream::Stderr, note.as_bytes());
    }
    let format = report.as_ref().map_or(format, |_| Some(TestFormat::Junit));
    let (mut tests, tail) = transcript.finish(format, &secrets);
    if format.is_none() {
        tests = counted.counts(tests);
    }
    match report.map(Report::read) {
        Some(Ok(counts)) => tests = Some(counts),
        Some(Err(error)) if exit == Exit::Code(0) => return Err(error.into()),
        // A command that failed before it got to its report is still a failure worth recording.
        _ => {}
    }
    let duration_ms = duration.as_millis().try_into().unwrap_or(u64::MAX);
    Ok(Outcome { exit, duration_ms, tests, tail })
}
