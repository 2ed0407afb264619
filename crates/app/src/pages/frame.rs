//! Rendering a screen inside the frame that all pages have.

use std::cell::OnceCell;
use std::path::Path;
use std::sync::Arc;

use askama::Template;
use axum::extract::{Request, State};
use axum::http::{Method, StatusCode};
use axum::middleware::Next;
use axum::response::{Html, IntoResponse, Response};
use baton_core::failure::{Context, Failure};
use baton_runs::RunReader;
use baton_runs::history::{Fingerprint, KnownProject};

use crate::state::App;

/// What a page is rendered from. It can give no order.
pub struct PageContext {
    pub app: Arc<App>,
    pub runs: RunReader,
    projects: OnceCell<Vec<KnownProject>>,
}

impl PageContext {
    /// The project at `root`, under a name that no other has.
    pub fn project(&self, root: &Path) -> KnownProject {
        let all = self.projects.get_or_init(|| self.runs.all_projects().unwrap_or_default());
        KnownProject::find(all, root)
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Section {
    Report,
    Inbox,
    Runs,
    Tasks,
}

/// The head and navigation around every screen.
#[derive(Template)]
#[template(path = "frame.html")]
struct Frame {
    base: String,
    section: Section,
    title: String,
    fingerprint: Fingerprint,
    main: String,
}

#[derive(Template)]
#[template(path = "failure.html")]
struct Failed {
    failure: Failure,
}

/// `screen` gives the page's title and content.
pub async fn page<T: Template>(
    app: Arc<App>,
    section: Section,
    screen: impl FnOnce(&PageContext) -> Result<(String, T), Failure> + Send + 'static,
) -> Response {
    let base = app.access.base();
    let read = app.blocking(|app| {
        let context = &PageContext { runs: app.reader()?, app, projects: OnceCell::new() };
        // Taken first: a change in between then shows as a newer pulse.
        let fingerprint = context.app.fingerprint(&context.runs)?;
        Ok((fingerprint, screen(context).and_then(|(title, main)| Ok((title, render(&main)?)))))
    });
    let (fingerprint, shown) =
        read.await.unwrap_or_else(|failure| (Fingerprint::default(), Err(failure)));
    let (status, title, main) = match shown {
        Ok((title, main)) => (StatusCode::OK, title, Ok(main)),
        Err(failure) => (StatusCode::NOT_FOUND, "Not shown".into(), render(&Failed { failure })),
    };
    match main.and_then(|main| render(&Frame { base, section, title, fingerprint, main })) {
        Ok(page) => (status, Html(page)).into_response(),
        Err(failure) => (StatusCode::INTERNAL_SERVER_ERROR, failure.to_string()).into_response(),
    }
}

fn render(template: &impl Template) -> Result<String, Failure> {
    template.render().context("could not draw the page")
}

pub async fn missing(State(app): State<Arc<App>>) -> Response {
    page::<Failed>(app, Section::Inbox, |_| Err(Failure::new("there is no such page"))).await
}

/// Answers in plain words where an address or a form could not be parsed.
pub async fn explain(app: State<Arc<App>>, request: Request, next: Next) -> Response {
    const UNPARSED: [StatusCode; 4] = [
        StatusCode::BAD_REQUEST,
        StatusCode::METHOD_NOT_ALLOWED,
        StatusCode::UNSUPPORTED_MEDIA_TYPE,
        StatusCode::UNPROCESSABLE_ENTITY,
    ];
    let is_page = request.method() == Method::GET;
    let response = next.run(request).await;
    match response.status() {
        status if !UNPARSED.contains(&status) => response,
        _ if is_page => missing(app).await,
        status => (status, "The app does not know that form. Reload the page.").into_response(),
    }
}
