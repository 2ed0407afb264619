//! The local web app: pages rendered from what [`baton_runs::RunReader`] reads, and forms that
//! give orders through [`baton_runs::Runs`]. It decides nothing itself.

mod access;
mod actions;
mod guard;
mod hints;
mod live;
mod operations;
mod pages;
mod review;
mod state;
mod syntax;
mod text;

use std::sync::Arc;

use axum::Router;
use axum::extract::DefaultBodyLimit;
use axum::http::header::CONTENT_TYPE;
use axum::routing::{get, post};
use baton_config::Home;
use baton_core::failure::{Context, Failure};
use baton_core::launch::Environment;
use baton_core::run::PROMPT_LIMIT;

pub use access::Access;
pub use operations::LandingGuard;
use state::App;

/// Room for the longest prompt with every byte percent-encoded, and the fields around it.
const BODY_LIMIT: usize = 4 * PROMPT_LIMIT;

const SCRIPTS: &[(&str, &str)] = &[
    ("/app.js", include_str!("../assets/app.js")),
    ("/drafts.js", include_str!("../assets/drafts.js")),
    ("/forms.js", include_str!("../assets/forms.js")),
    ("/landing.js", include_str!("../assets/landing.js")),
    ("/live.js", include_str!("../assets/live.js")),
    ("/morph.js", include_str!("../assets/morph.js")),
    ("/page.js", include_str!("../assets/page.js")),
    ("/pointer.js", include_str!("../assets/pointer.js")),
    ("/review.js", include_str!("../assets/review.js")),
];

/// Serves the app on threads of its own, for as long as the daemon's process lives.
pub fn spawn(home: Home, env: Environment) -> Result<LandingGuard, Failure> {
    let failed = "could not start the app";
    let runtime =
        tokio::runtime::Builder::new_current_thread().enable_all().build().context(failed)?;
    let (listener, access) = Access::listen(&home)?;
    listener.set_nonblocking(true).context(failed)?;
    let listener =
        runtime.block_on(async { tokio::net::TcpListener::from_std(listener) }).context(failed)?;
    let (prompts, fingerprints, operations) = Default::default();
    let app = Arc::new(App { home, env, access, prompts, fingerprints, operations });
    let guard = LandingGuard(Arc::clone(&app.operations));
    let watched = Arc::clone(&app);
    std::thread::Builder::new().spawn(move || live::watch(&watched)).context(failed)?;
    let serve = move || runtime.block_on(async { axum::serve(listener, router(app)).await });
    std::thread::Builder::new().spawn(serve).map(|_| guard).context(failed)
}

fn router(app: Arc<App>) -> Router {
    let asset = |kind, body: &'static str| get(async move || ([(CONTENT_TYPE, kind)], body));
    let routes = Router::new()
        .route("/", get(pages::report::show))
        .route("/inbox", get(pages::inbox::all))
        .route("/inbox/{seq}", get(pages::inbox::one).post(actions::answer))
        .route("/runs", get(pages::runs::list))
        .route("/new", get(pages::runs::new).post(actions::start))
        .route("/runs/{run}", get(pages::run::conversation))
        .route("/runs/{run}/changes", get(pages::run::changes))
        .route("/runs/{run}/{action}", post(actions::order))
        .route("/runs/{run}/checks/{position}", get(pages::checks::output))
        .route("/runs/{run}/work/{action}", post(review::work))
        .route("/runs/{run}/comments", post(review::comments))
        .route(
            "/review.css",
            asset("text/css; charset=utf-8", include_str!("../assets/review.css")),
        )
        .route("/tasks", get(pages::tasks::list))
        .route("/tasks/{project}/{task}", get(pages::tasks::one))
        .route("/tasks/{project}/{task}/{evidence}", get(pages::tasks::evidence))
        .route("/events", get(live::events))
        .route("/app.css", asset("text/css; charset=utf-8", include_str!("../assets/app.css")))
        .route("/icon.svg", asset("image/svg+xml", include_str!("../assets/icon.svg")));
    let routes = SCRIPTS
        .iter()
        .fold(routes, |routes, (path, code)| routes.route(path, asset("text/javascript", code)));
    Router::new()
        .nest(&app.access.base(), routes)
        .fallback(pages::frame::missing)
        .layer(axum::middleware::from_fn_with_state(Arc::clone(&app), pages::frame::explain))
        .layer(DefaultBodyLimit::max(BODY_LIMIT))
        .layer(axum::middleware::from_fn_with_state(Arc::clone(&app), guard::guard))
        .with_state(app)
}
