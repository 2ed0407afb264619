//! Reading a Task. A long one is verified and folded on a second thread while the store reads on.

use std::sync::mpsc::{self, Receiver};
use std::thread;

use baton_core::failure::Failure;
use baton_core::ids::StreamId;
use baton_core::record::Record;
use baton_core::task::{Loader, Task};
use baton_ledger::TaskStore;

/// A Task that is smaller than one batch starts no thread.
const BATCH_RECORDS: usize = 256;
const BATCH_BYTES: usize = 64 << 10;
/// How many batches may wait, which bounds the memory.
const WAITING: usize = 8;

/// Records that outlive the store's visit.
#[derive(Default)]
struct Batch {
    /// Each without its body, and where that ends in `bodies`.
    records: Vec<(Record<'static>, usize)>,
    bodies: String,
}

impl Batch {
    fn push(&mut self, Record { position, time, version, body, previous, hash }: Record<'_>) {
        self.bodies.push_str(body);
        let record = Record { position, time, version, body: "", previous, hash };
        self.records.push((record, self.bodies.len()));
    }

    fn is_full(&self) -> bool {
        self.records.len() >= BATCH_RECORDS || self.bodies.len() >= BATCH_BYTES
    }

    fn feed(&self, loader: &mut Loader) {
        let mut start = 0;
        for &(record, end) in &self.records {
            loader.follow(&Record { body: &self.bodies[start..end], ..record });
            start = end;
        }
    }
}

pub fn load(store: &mut dyn TaskStore, stream: StreamId) -> Result<Task, Failure> {
    let (mut batch, mut worker) = (Batch::default(), None);
    let head = store.read_task(stream, &mut |record| {
        batch.push(record);
        if batch.is_full() {
            let (sender, _) = worker.get_or_insert_with(|| {
                let (sender, batches) = mpsc::sync_channel(WAITING);
                (sender, thread::spawn(move || fold(stream, &batches)))
            });
            // Only a panic ends the worker early, and joining it passes that on.
            let _ = sender.send(std::mem::take(&mut batch));
        }
    })?;
    let mut loader = match worker {
        None => Loader::new(stream),
        Some((sender, worker)) => {
            drop(sender);
            worker.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
        }
    };
    batch.feed(&mut loader);
    Ok(loader.finish(head)?)
}

fn fold(stream: StreamId, batches: &Receiver<Batch>) -> Loader {
    let mut loader = Loader::new(stream);
    batches.iter().for_each(|batch| batch.feed(&mut loader));
    loader
}
