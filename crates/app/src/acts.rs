//! The forms. Each calls one operation, and tells the page's script what came of it.

use std::sync::Arc;

use axum::extract::{Path, State};
use axum::http::StatusCode;
use axum::response::{IntoResponse, Response};
use axum::{Form, Json};
use baton_core::failure::Failure;
use baton_core::ids::RunId;
use baton_core::run::{Answer, Mode};
use baton_core::text::visible;
use baton_runs::NewRun;
use baton_runs::story::Action;
use serde::{Deserialize, Serialize};

use crate::App;
use crate::text::sentence;
use crate::visit::{Visit, visit};

#[derive(Default, Serialize)]
struct Told {
    lines: Vec<String>,
    /// For the person to run in a terminal.
    command: Option<String>,
    /// The page to show next.
    go: Option<String>,
}

impl Told {
    fn new(headline: String, visit: &Visit) -> Self {
        let lines = [headline].into_iter().chain(visit.heard());
        Self { lines: lines.map(|line| visible(&line).into_owned()).collect(), ..Self::default() }
    }
}

fn reply(result: Result<Told, Failure>, way_round: Option<String>) -> Response {
    match result {
        Ok(told) => Json(told).into_response(),
        Err(Failure { message, causes, hint, .. }) => {
            let lines = [message].into_iter().chain(causes).chain(hint);
            let lines = lines.map(|line| sentence(&visible(&line))).collect();
            (StatusCode::CONFLICT, Json(Told { lines, command: way_round, go: None }))
                .into_response()
        }
    }
}

fn filled(text: String) -> Option<String> {
    Some(text).filter(|text| !text.trim().is_empty())
}

fn settings(budget: &str) -> Vec<String> {
    budget.replace(',', " ").split_whitespace().map(Into::into).collect()
}

#[derive(Deserialize)]
#[serde(rename_all = "kebab-case")]
enum Choice {
    Approve,
    ApproveForRun,
    Deny,
    Steer,
    Reply,
    Ack,
}

#[derive(Deserialize)]
pub struct Answering {
    choice: Choice,
    #[serde(default)]
    text: String,
}

pub async fn answer(
    State(app): State<Arc<App>>,
    Path(seq): Path<u32>,
    Form(Answering { choice, text }): Form<Answering>,
) -> Response {
    let (answer, done) = match choice {
        Choice::Approve => (Answer::Approve { for_run: false }, "Approved"),
        Choice::ApproveForRun => (Answer::Approve { for_run: true }, "Approved for the run"),
        Choice::Deny => (Answer::Deny { reason: filled(text) }, "Denied"),
        Choice::Steer => (Answer::Steer { text }, "Steered"),
        Choice::Reply => (Answer::Reply { text }, "Answered"),
        Choice::Ack => (Answer::Ack, "Cleared"),
    };
    let told = visit(app, move |visit| {
        let row = visit.runs.answer(seq, answer)?;
        Ok(Told::new(format!("{done}: {}", baton_core::text::clip(&row.summary, 100)), visit))
    });
    reply(told.await, None)
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Ordering {
    text: String,
    budget: String,
}

pub async fn order(
    State(app): State<Arc<App>>,
    Path((id, action)): Path<(RunId, Action)>,
    Form(Ordering { text, budget }): Form<Ordering>,
) -> Response {
    let told = visit(app, move |visit| {
        let (runs, budget) = (&mut visit.runs, settings(&budget));
        let outcome = match action {
            Action::Finish => runs.finish(id),
            Action::TakeOver => runs.take_over(id, false),
            Action::HandBack => runs.hand_back(id, Some(text)),
            Action::Pause => runs.pause(id),
            Action::Resume => runs.resume(id, None, &budget),
            Action::FollowUp => runs.resume(id, Some(text), &budget),
            Action::Steer => runs.steer(id, text),
            Action::Abort => runs.abort(id),
        }?;
        let (name, state) = (&outcome.run.spec.name, outcome.run.state());
        let headline = match action {
            Action::TakeOver => format!("{name} is yours."),
            Action::HandBack => format!("{name} is back with its agent."),
            Action::Steer => "The agent reads your guidance before it goes on.".into(),
            _ => format!("{name} is {state}."),
        };
        let go = (action == Action::TakeOver).then(|| format!("runs/{id}"));
        Ok(Told { go, ..Told::new(headline, visit) })
    });
    reply(told.await, (action == Action::TakeOver).then(|| format!("lk take-over {id}")))
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Starting {
    project: String,
    workflow: Option<String>,
    prompt: String,
    name: String,
    until: String,
    model: String,
    budget: String,
    mode: Option<Mode>,
}

pub async fn start(State(app): State<Arc<App>>, Form(form): Form<Starting>) -> Response {
    let told = visit(app, move |visit| {
        let project = visit.runs.known_project(&form.project)?;
        let mut visit = Visit::open_in(&visit.app, &project.root)?;
        let new = match &form.workflow {
            Some(name) => visit.runs.workflow(name)?,
            None => NewRun {
                prompt: Some(form.prompt),
                name: filled(form.name),
                until: filled(form.until),
                model: filled(form.model),
                budget: settings(&form.budget),
                mode: form.mode.unwrap_or(Mode::Headless),
                ..NewRun::default()
            },
        };
        let spec = visit.runs.start(NewRun { detach: true, ..new })?.run.spec;
        let told = Told::new(format!("Started {}.", spec.name), &visit);
        Ok(Told { go: Some(format!("runs/{}", spec.id)), ..told })
    });
    reply(told.await, None)
}
