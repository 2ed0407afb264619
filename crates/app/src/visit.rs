//! One request's use of the runs, as one `lk` command would have it.

use std::path::Path;
use std::sync::{Arc, mpsc};

use baton_core::failure::{Context, Failure};
use baton_core::ids::RunId;
use baton_runs::{Audience, Runs};

use crate::App;

pub struct Visit {
    pub app: Arc<App>,
    pub runs: Runs,
    heard: mpsc::Receiver<String>,
}

impl Visit {
    pub fn open(app: &Arc<App>) -> Result<Self, Failure> {
        Self::open_in(app, Path::new("/"))
    }

    /// For an operation on the project at `root`.
    pub fn open_in(app: &Arc<App>, root: &Path) -> Result<Self, Failure> {
        let (words, heard) = mpsc::channel();
        let audience = Box::new(Listener(words));
        let runs = Runs::open(app.home.clone(), app.env.clone(), root.to_owned(), audience)?;
        Ok(Self { app: Arc::clone(app), runs, heard })
    }

    /// What the operations had to say on their way.
    pub fn heard(&self) -> Vec<String> {
        self.heard.try_iter().collect()
    }
}

/// The operations block, so each visit has a thread.
pub async fn visit<T: Send + 'static>(
    app: Arc<App>,
    work: impl FnOnce(&mut Visit) -> Result<T, Failure> + Send + 'static,
) -> Result<T, Failure> {
    let done = tokio::task::spawn_blocking(move || work(&mut Visit::open(&app)?));
    done.await.context("the app failed on this request")?
}

struct Listener(mpsc::Sender<String>);

impl Audience for Listener {
    fn created(&mut self, _: RunId) {}

    fn say(&mut self, words: &str) {
        let _ = self.0.send(words.to_owned());
    }

    fn warn(&mut self, words: &str) {
        self.say(&format!("Warning: {words}"));
    }

    fn has_terminal(&self) -> bool {
        false
    }
}
