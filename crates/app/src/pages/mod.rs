//! One file for each screen, which gathers what its template shows.

mod conversation;
mod diff;
pub mod inbox;
pub mod run;
pub mod runs;
mod standing;
pub mod tasks;
mod timeline;

use std::sync::Arc;

use askama::Template;
use axum::extract::State;
use axum::http::StatusCode;
use axum::response::{Html, IntoResponse, Response};
use baton_core::failure::{Context, Failure};
use baton_runs::story::Pulse;

use crate::App;
use crate::visit::{Visit, visit};

#[derive(Clone, Copy, PartialEq, Eq)]
enum Section {
    Inbox,
    Runs,
    Tasks,
}

/// What stands around every screen.
#[derive(Template)]
#[template(path = "frame.html")]
struct Frame {
    base: String,
    section: Section,
    title: String,
    pulse: Pulse,
    main: String,
}

#[derive(Template)]
#[template(path = "failure.html")]
struct Failed {
    failure: Failure,
}

/// `screen` gives the page's title and content.
async fn page<T: Template>(
    app: Arc<App>,
    section: Section,
    screen: impl FnOnce(&mut Visit) -> Result<(String, T), Failure> + Send + 'static,
) -> Response {
    let base = app.access.base();
    let read = visit(app, |visit| {
        // Taken first: a change in between then shows as a newer pulse.
        let pulse = visit.runs.pulse()?;
        Ok((pulse, screen(visit).and_then(|(title, main)| Ok((title, render(&main)?)))))
    });
    let (pulse, shown) = read.await.unwrap_or_else(|failure| (Pulse::default(), Err(failure)));
    let (status, title, main) = match shown {
        Ok((title, main)) => (StatusCode::OK, title, Ok(main)),
        Err(failure) => (StatusCode::NOT_FOUND, "Not shown".into(), render(&Failed { failure })),
    };
    match main.and_then(|main| render(&Frame { base, section, title, pulse, main })) {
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
