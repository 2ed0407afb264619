//! What every part of the daemon needs: its log, and the person's operations on runs.

use std::fmt::Display;
use std::fs;
use std::io::{Write, stdout};
use std::path::Path;
use std::sync::mpsc::Sender;
use std::time::Duration;

use baton_config::Home;
use baton_core::evidence::Secrets;
use baton_core::failure::Failure;
use baton_core::ids::RunId;
use baton_core::launch::Environment;
use baton_core::text;
use baton_runs::{Frontend, RunReader, Runs};
use jiff::Timestamp;

use crate::daemon;

/// A log of this many bytes gives way to a new one. The one before it is kept.
const LOG_LIMIT: u64 = 1 << 20;
/// How long the daemon waits for recoveries. What it starts or resumes next depends on them.
const RECOVERY_TIMEOUT: Duration = Duration::from_secs(30);

#[derive(Clone)]
pub struct DaemonContext {
    pub home: Home,
    pub env: Environment,
    /// Whether the log goes to standard output too, as for a service manager.
    pub prints_log: bool,
}

/// Gets a run's id as soon as the run exists.
pub type CreatedSender = Sender<Result<RunId, Failure>>;

impl DaemonContext {
    /// Appends a line to the daemon's log. A failure to write is ignored.
    pub fn log(&self, words: impl Display) {
        let words = Secrets::of(&self.env).mask_prose(&words.to_string());
        let line = format!("{:.0} {}\n", Timestamp::now(), text::one_line(&words));
        let file = daemon::log_file(&self.home);
        if fs::metadata(&file).is_ok_and(|log| log.len() > LOG_LIMIT) {
            _ = fs::rename(&file, file.with_extension("log.1"));
        }
        _ = daemon::open_log(&self.home).and_then(|mut log| log.write_all(line.as_bytes()));
        if self.prints_log {
            _ = stdout().write_all(line.as_bytes());
        }
    }

    pub fn runs(&self, folder: &Path, on_created: Option<CreatedSender>) -> Result<Runs, Failure> {
        let reader = RunReader::open(self.home.clone(), self.env.clone(), folder.to_owned())?;
        Ok(Runs::new(reader, Box::new(Logger { host: self.clone(), on_created })))
    }

    /// Recovers the runs whose keeper has died, and returns the runs as they are then.
    pub fn recover(&self) -> Result<Runs, Failure> {
        let mut runs = self.runs(Path::new("/"), None)?;
        runs.recover(RECOVERY_TIMEOUT)?;
        Ok(runs)
    }
}

struct Logger {
    host: DaemonContext,
    on_created: Option<CreatedSender>,
}

impl Frontend for Logger {
    fn created(&mut self, run: RunId) {
        self.on_created.iter().for_each(|on_created| _ = on_created.send(Ok(run)));
    }

    fn say(&mut self, words: &str) {
        self.host.log(words);
    }

    fn warn(&mut self, words: &str) {
        self.host.log(format_args!("warning: {words}"));
    }
}
