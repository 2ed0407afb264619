//! Telling open pages that something has changed. They fetch what it is for themselves.

use std::convert::Infallible;
use std::sync::Arc;
use std::time::Duration;

use axum::extract::State;
use axum::response::IntoResponse;
use axum::response::sse::{Event, KeepAlive, Sse};
use baton_runs::story::Pulse;
use tokio::sync::watch;

use crate::App;
use crate::visit::Visit;

const POLL: Duration = Duration::from_millis(200);

pub type Pulses = watch::Sender<Option<Pulse>>;

/// Has the ledger open only while a page listens.
pub fn watch(app: &Arc<App>) {
    let mut open = None;
    loop {
        if app.pulses.is_closed() {
            open = None;
        } else if open.is_none() {
            open = Visit::open(app).ok();
        }
        let pulse = open.as_ref().and_then(|visit| visit.runs.pulse().ok());
        app.pulses.send_if_modified(|last| std::mem::replace(last, pulse) != pulse);
        std::thread::sleep(POLL);
    }
}

/// Each event is `DIGEST INBOX-COUNT`.
pub async fn events(State(app): State<Arc<App>>) -> impl IntoResponse {
    let mut pulses = app.pulses.subscribe();
    pulses.mark_changed();
    let events = futures_util::stream::unfold(pulses, async |mut pulses| {
        pulses.changed().await.ok()?;
        let event = match *pulses.borrow_and_update() {
            Some(Pulse { digest, inbox }) => Event::default().data(format!("{digest} {inbox}")),
            None => Event::default().comment(""),
        };
        Some((Ok::<_, Infallible>(event), pulses))
    });
    Sse::new(events).keep_alive(KeepAlive::default())
}
