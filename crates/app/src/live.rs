//! Telling open pages that something has changed. They fetch what it is for themselves.

use std::convert::Infallible;
use std::path::Path;
use std::sync::Arc;
use std::time::{Duration, Instant};

use axum::extract::State;
use axum::response::IntoResponse;
use axum::response::sse::{Event, KeepAlive, Sse};
use baton_runs::history::Fingerprint;

use crate::state::App;

const POLL: Duration = Duration::from_millis(200);
/// How often runs whose keeper has died are looked for.
const RECOVERY_INTERVAL: Duration = Duration::from_secs(3);

/// While a page is open, publishes each change and starts recovering runs whose keeper has died.
pub fn watch(app: &Arc<App>) {
    let (mut open, mut next_recovery) = (None, Instant::now());
    loop {
        if app.fingerprints.is_closed() {
            open = None;
        } else if open.is_none() {
            open = app.runs(Path::new("/")).ok().map(|(runs, _)| runs);
        }
        if let Some(runs) = open.as_mut().filter(|_| next_recovery <= Instant::now()) {
            // Its result reaches the pages as a change.
            _ = runs.recover(Duration::ZERO);
            next_recovery = Instant::now() + RECOVERY_INTERVAL;
        }
        let fingerprint = open.as_ref().and_then(|runs| app.fingerprint(runs).ok());
        app.fingerprints
            .send_if_modified(|last| std::mem::replace(last, fingerprint) != fingerprint);
        std::thread::sleep(POLL);
    }
}

/// Each event is `DIGEST INBOX-COUNT`.
pub async fn events(State(app): State<Arc<App>>) -> impl IntoResponse {
    let mut fingerprints = app.fingerprints.subscribe();
    fingerprints.mark_changed();
    let events = futures_util::stream::unfold(fingerprints, async |mut fingerprints| {
        fingerprints.changed().await.ok()?;
        let event = match *fingerprints.borrow_and_update() {
            Some(Fingerprint { digest, inbox }) => {
                Event::default().data(format!("{digest} {inbox}"))
            }
            None => Event::default().comment(""),
        };
        Some((Ok::<_, Infallible>(event), fingerprints))
    });
    Sse::new(events).keep_alive(KeepAlive::default())
}
