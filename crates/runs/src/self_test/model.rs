//! A scripted model on loopback. It serves until the process ends.

use std::net::Ipv4Addr;
use std::sync::{Arc, Mutex, PoisonError};

use axum::Router;
use axum::body::Bytes;
use axum::http::header::CONTENT_TYPE;
use axum::http::{StatusCode, Uri};
use baton_core::failure::{Context, Failure};
use baton_engine::self_test::{Reply, SelfTest, Turn};

pub struct ScriptedModel {
    pub url: String,
    turns: Arc<Mutex<Vec<String>>>,
}

impl ScriptedModel {
    pub fn start(
        adapter: &'static dyn SelfTest,
        script: fn(&Turn) -> Reply,
    ) -> Result<Self, Failure> {
        let failed = "could not start a scripted model on loopback";
        let runtime =
            tokio::runtime::Builder::new_current_thread().enable_all().build().context(failed)?;
        let bind = tokio::net::TcpListener::bind((Ipv4Addr::LOCALHOST, 0));
        let listener = runtime.block_on(bind).context(failed)?;
        let url = format!("http://{}", listener.local_addr().context(failed)?);
        let turns = Arc::<Mutex<Vec<String>>>::default();
        let seen = Arc::clone(&turns);
        let router = Router::new().fallback(move |uri: Uri, body: Bytes| {
            let response = adapter.respond(uri.path(), &body, &|turn| {
                seen.lock().unwrap_or_else(PoisonError::into_inner).push(turn.text.clone());
                script(turn)
            });
            let status = StatusCode::from_u16(response.status).unwrap_or(StatusCode::NOT_FOUND);
            std::future::ready((status, [(CONTENT_TYPE, response.content_type)], response.body))
        });
        let serve = move || runtime.block_on(async { axum::serve(listener, router).await });
        std::thread::Builder::new().spawn(serve).context(failed)?;
        Ok(Self { url, turns })
    }

    /// Whether the conversation of any one turn had all of `words`.
    pub fn was_sent(&self, words: &[&str]) -> bool {
        let turns = self.turns.lock().unwrap_or_else(PoisonError::into_inner);
        turns.iter().any(|turn| words.iter().all(|words| turn.contains(words)))
    }
}
