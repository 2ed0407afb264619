//! What all requests share, and how each reaches the runs.

use std::collections::HashMap;
use std::path::Path;
use std::sync::{Arc, Mutex, PoisonError, mpsc};

use baton_config::Home;
use baton_core::failure::{Context, Failure};
use baton_core::ids::RunId;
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
    pub prompts: Prompts,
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

/// The prompts that a search has read. Each costs its run's whole stream, and none ever changes.
#[derive(Default)]
pub struct Prompts(Mutex<HashMap<RunId, Arc<str>>>);

impl Prompts {
    /// Empty for a run that can't be read, which is still found by its row.
    pub fn lowercase(&self, runs: &RunReader, id: RunId) -> Arc<str> {
        let mut known = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        if !known.contains_key(&id) {
            known.extend(runs.masked_prompt(id).map(|prompt| (id, prompt.to_lowercase().into())));
        }
        known.get(&id).cloned().unwrap_or_default()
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
