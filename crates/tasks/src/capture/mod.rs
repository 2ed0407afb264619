//! Running a command and keeping what it has to show.

mod junit;
mod pump;
mod supervise;

use std::io;
use std::os::unix::process::CommandExt;
use std::path::PathBuf;
use std::process::Command;
use std::sync::atomic::AtomicBool;
use std::thread;
use std::time::{Duration, Instant};

use baton_core::evidence::{Outcome, Secrets, Stream, TestFormat};
use baton_core::failure::Hinted;
use baton_core::launch::{Environment, Exit};
use baton_core::text;

use junit::Report;
use supervise::{Stop, Supervisor};

pub struct Capture<'a> {
    /// Its standard input stays as the caller set it.
    pub command: Command,
    /// Counts only this runner's summaries; none then means zero tests.
    pub format: Option<TestFormat>,
    /// Takes the counts from this report, relative to the command's folder, and not from the output.
    pub junit: Option<PathBuf>,
    /// Its secret variables are masked in the tail.
    pub env: &'a Environment,
    /// Whether this process stands in for the command: it passes the output on, and forwards
    /// INT, TERM, HUP and QUIT, which from then on no longer end it.
    pub echo: bool,
    /// The command gets a process group of its own, which is ended after this long. The outcome
    /// is then a signal, however the command exits.
    pub limit: Option<Duration>,
    /// As `limit`, but the group is ended once another thread sets this.
    pub cancel: Option<&'a AtomicBool>,
}

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("could not start {program:?}")]
    Start { program: String, source: io::Error },
    #[error("could not follow the command")]
    Follow(#[from] io::Error),
    #[error("the command did not write {}", .0.display())]
    NoReport(PathBuf),
    #[error("could not read {} as a JUnit report: {reason}", path.display())]
    BadReport { path: PathBuf, reason: String },
}

impl Hinted for Error {
    fn hint(&self) -> Option<String> {
        let hint = match self {
            Self::Start { .. } => "check the program's name; run a shell line as `sh -c 'LINE'`",
            Self::Follow(_) => return None,
            Self::NoReport(_) | Self::BadReport { .. } => {
                "give `--junit` the file that the test runner is told to write its JUnit XML to"
            }
        };
        Some(hint.into())
    }
}

/// Runs the command to its end. What it leaves in the background is not waited for.
pub fn run(capture: Capture) -> Result<Outcome, Error> {
    let Capture { mut command, format, junit, env, echo, limit, cancel } = capture;
    let stop = Stop { limit, cancel };
    let folder = command.get_current_dir().map(PathBuf::from).unwrap_or_default();
    let report = junit.map(|path| Report::expect(folder.join(path)));

    let ((stdout, stdout_end), (stderr, stderr_end)) = (io::pipe()?, io::pipe()?);
    let (exited, running) = io::pipe()?;
    command.stdout(stdout_end).stderr(stderr_end);
    if stop.is_possible() {
        command.process_group(0);
    }
    let started = Instant::now();
    let child = command.spawn().map_err(|source| Error::Start {
        program: command.get_program().to_string_lossy().into_owned(),
        source,
    })?;
    // It holds the pipes' writing ends.
    drop(command);

    // Signals and the limit must work while the output is stuck behind a slow reader.
    let mut supervisor = Supervisor::new(child, echo, stop)?;
    let pump = thread::spawn(move || pump::run([stdout, stderr], &exited, echo));
    let exit = supervisor.wait()?;
    let duration = started.elapsed();
    drop(running);
    supervisor.linger(|| pump.is_finished());
    let mut transcript = pump.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))?;

    if supervisor.stopped_it() {
        let note = match limit.filter(|limit| duration >= *limit) {
            Some(limit) => format!("\n[stopped at the time limit of {}]\n", text::duration(limit)),
            None => "\n[cancelled]\n".into(),
        };
        transcript.feed(Stream::Stderr, note.as_bytes());
    }
    let format = report.as_ref().map_or(format, |_| Some(TestFormat::Junit));
    let (mut tests, tail) = transcript.finish(format, &Secrets::of(env));
    match report.map(Report::read) {
        Some(Ok(counts)) => tests = Some(counts),
        Some(Err(error)) if exit == Exit::Code(0) => return Err(error),
        // A command that failed before it got to its report is still a failure worth recording.
        _ => {}
    }
    let duration_ms = duration.as_millis().try_into().unwrap_or(u64::MAX);
    Ok(Outcome { exit, duration_ms, tests, tail })
}
