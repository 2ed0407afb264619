//! What every part of the daemon needs: its log, and the person's operations on runs.

use std::fmt::Display;
use std::fs;
use std::io::{Write, stdout};
use std::path::Path;
use std::sync::mpsc::Sender;

use baton_config::Home;
use baton_core::failure::Failure;
use baton_core::ids::RunId;
use baton_core::launch::Environment;
use baton_core::text;
use baton_runs::{Audience, Runs};
use jiff::Timestamp;

use crate::daemon;

/// A log of this many bytes gives way to a new one. The one before it is kept.
const LOG_LIMIT: u64 = 1 << 20;

#[derive(Clone)]
pub struct Host {
    pub home: Home,
    pub env: Environment,
}

/// Gets a run's id as soon as the run exists.
pub type Birth = Sender<Result<RunId, Failure>>;

impl Host {
    /// A log that can't be written stops nothing.
    pub fn log(&self, words: impl Display) {
        let line = format!("{:.0} {}\n", Timestamp::now(), text::one_line(&words.to_string()));
        let file = daemon::log_file(&self.home);
        if fs::metadata(&file).is_ok_and(|log| log.len() > LOG_LIMIT) {
            _ = fs::rename(&file, file.with_extension("log.1"));
        }
        _ = daemon::open_log(&self.home).and_then(|mut log| log.write_all(line.as_bytes()));
        _ = stdout().write_all(line.as_bytes());
    }

    /// Opening them also deals with every run whose keeper has died.
    pub fn runs(&self, folder: &Path, birth: Option<Birth>) -> Result<Runs, Failure> {
        let audience = Box::new(Logger { host: self.clone(), birth });
        Runs::open(self.home.clone(), self.env.clone(), folder.to_owned(), audience)
    }
}

struct Logger {
    host: Host,
    birth: Option<Birth>,
}

impl Audience for Logger {
    fn created(&mut self, run: RunId) {
        self.birth.iter().for_each(|birth| _ = birth.send(Ok(run)));
    }

    fn say(&mut self, words: &str) {
        self.host.log(words);
    }

    fn warn(&mut self, words: &str) {
        self.host.log(format_args!("warning: {words}"));
    }

    fn has_terminal(&self) -> bool {
        false
    }
}
