//! What all requests share, and how each reaches the runs.

use std::path::Path;
use std::sync::{Arc, mpsc};

use baton_config::Home;
use baton_core::failure::{Context, Failure};
use baton_core::launch::Environment;
use baton_runs::history::Fingerprint;
use baton_runs::{Frontend, RunReader, Runs};
use tokio::sync::watch;

use crate::access::Access;
use crate::operations::Operations;

pub struct App {
    pub home: Home,
    pub env: Environment,
    pub access: Access,
    /// Open pages subscribe to this.
    pub fingerprints: watch::Sender<Option<Fingerprint>>,
    pub operations: Arc<Operations>,
}

impl App {
    pub fn reader(&self) -> Result<RunReader, Failure> {
        RunReader::open(self.home.clone(), self.env.clone(), "/".into())
    }

    /// That of the runs, which also changes as an operation goes on.
    pub fn fingerprint(&self, runs: &RunReader) -> Result<Fingerprint, Failure> {
        let Fingerprint { digest, inbox } = runs.fingerprint()?;
        Ok(Fingerprint { digest: digest ^ self.operations.changes(), inbox })
    }

    /// The runs as a command in `folder` orders them, and the progress and warnings that they report.
    pub fn runs(&self, folder: &Path) -> Result<(Runs, mpsc::Receiver<String>), Failure> {
        let reader = RunReader::open(self.home.clone(), self.env.clone(), folder.to_owned())?;
        let (sender, messages) = mpsc::channel();
        Ok((Runs::new(reader, Box::new(Collector(sender))), messages))
    }

    /// Runs `work` on a thread where it may block.
    pub async fn blocking<T: Send + 'static>(
        self: Arc<Self>,
        work: impl FnOnce(Arc<Self>) -> Result<T, Failure> + Send + 'static,
    ) -> Result<T, Failure> {
        let done = tokio::task::spawn_blocking(move || work(self));
        done.await.context("the app failed on this request")?
    }
}

struct Collector(mpsc::Sender<String>);

impl Frontend for Collector {
    fn say(&mut self, words: &str) {
        let _ = self.0.send(words.to_owned());
    }

    fn warn(&mut self, words: &str) {
        self.say(&format!("Warning: {words}"));
    }
}
