//! A scripted agent that works until it is told to stop, and keeps its own list of what was
//! acknowledged to it.

use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU32, Ordering::SeqCst};

use baton_testkit::{Scene, bash, text};

#[derive(Default)]
struct Orders {
    steps: AtomicU32,
    asks: AtomicU32,
    asking: AtomicBool,
    done: AtomicBool,
}

pub struct Worker {
    orders: Arc<Orders>,
    receipts: PathBuf,
}

impl Worker {
    pub fn install(scene: &Scene) -> Self {
        let (orders, receipts) = (Arc::<Orders>::default(), scene.root().join("receipts"));
        std::fs::create_dir(&receipts).unwrap();
        let (told, folder) = (orders.clone(), receipts.display().to_string());
        scene.model.respond(move |_| {
            if told.asking.load(SeqCst) && told.asks.load(SeqCst) < 2 {
                let which = ["approved", "unapproved"][told.asks.fetch_add(1, SeqCst) as usize];
                return bash(format!("touch held && echo ran >> {folder}/{which}"));
            }
            if told.done.load(SeqCst) {
                return text("Done.");
            }
            let n = told.steps.fetch_add(1, SeqCst);
            bash(format!(
                "echo {n} > file-{n} && echo file-{n} >> {folder}/files && \
                 memprove checkpoint create --open item-{n} && echo item-{n} >> {folder}/items"
            ))
        });
        Self { orders, receipts }
    }

    /// Its next two calls need approval.
    pub fn ask(&self) {
        self.orders.asking.store(true, SeqCst);
    }

    pub fn finish(&self) {
        self.orders.done.store(true, SeqCst);
    }

    /// The lines of `files`, `items`, `approved` or `unapproved`.
    pub fn receipts(&self, name: &str) -> Vec<String> {
        let lines = std::fs::read_to_string(self.receipts.join(name)).unwrap_or_default();
        lines.lines().map(str::to_owned).collect()
    }
}
