//! Long work in the workdir that must not keep the loop from obeying the person.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread::JoinHandle;

use baton_core::run::machine::Input;

use super::arrivals::{Arrival, Post};

/// Dropping it returns when none of its processes is left.
pub struct Chore {
    cancelled: Arc<AtomicBool>,
    worker: Option<JoinHandle<()>>,
}

impl Chore {
    /// `work` ends early once its flag is set.
    pub fn begin(post: &Post, work: impl FnOnce(&AtomicBool) -> Input + Send + 'static) -> Self {
        let cancelled = Arc::<AtomicBool>::default();
        let (flag, post) = (cancelled.clone(), post.clone());
        let worker = std::thread::spawn(move || {
            let report = Arrival::ChoreDone(Box::new(work(&flag)));
            // Sending may wait for the loop, which may be waiting for this thread.
            std::thread::spawn(move || post.send(report));
        });
        Self { cancelled, worker: Some(worker) }
    }
}

impl Drop for Chore {
    fn drop(&mut self) {
        self.cancelled.store(true, Ordering::Relaxed);
        self.worker.take().into_iter().for_each(|worker| _ = worker.join());
    }
}
