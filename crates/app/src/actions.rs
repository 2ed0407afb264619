//! The forms. Each calls one operation, and tells the page's script what came of it.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::sync::mpsc::Receiver;

use axum::extract::{Path, State};
use axum::http::StatusCode;
use axum::response::{IntoResponse, Response};
use axum::{Form, Json};
use baton_core::failure::Failure;
use baton_core::ids::{EngineId, RunId};
use baton_core::run::{Answer, Mode, ModelOptions};
use baton_core::text::visible;
use baton_runs::history::Action;
use baton_runs::{EngineOptions, EngineRequest, NewRun, RECOVERY_WAIT, Resume, Switch};
use serde::{Deserialize, Serialize};

use crate::hints;
use crate::state::App;
use crate::text::sentence;

#[derive(Default, Serialize)]
pub struct ActionReply {
    lines: Vec<String>,
    /// A command that the person can run in a terminal instead.
    command: Option<String>,
    /// The page to show next.
    go: Option<String>,
}

impl ActionReply {
    pub fn new(headline: String, messages: &Receiver<String>) -> Self {
        let lines = [headline].into_iter().chain(messages.try_iter());
        Self { lines: lines.map(|line| visible(&line).into_owned()).collect(), ..Self::default() }
    }
}

pub fn reply(result: Result<ActionReply, Failure>, fallback_command: Option<String>) -> Response {
    match result {
        Ok(outcome) => Json(outcome).into_response(),
        Err(Failure { message, causes, hint, .. }) => {
            let lines = [message].into_iter().chain(causes).chain(hint);
            let lines = lines.map(|line| sentence(&visible(&line))).collect();
            (StatusCode::CONFLICT, Json(ActionReply { lines, command: fallback_command, go: None }))
                .into_response()
        }
    }
}

fn filled(text: String) -> Option<String> {
    Some(text).filter(|text| !text.trim().is_empty())
}

fn engine_named(name: &str) -> Result<EngineId, Failure> {
    let unknown = || Failure::new(format!("no engine is named `{name}`")).hint("reload the page");
    baton_engine::named(name).map(|engine| engine.id()).ok_or_else(unknown)
}

pub fn settings(budget: &str) -> Vec<String> {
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
    Replies,
    Ack,
}

#[derive(Deserialize)]
pub struct AnswerForm {
    choice: Choice,
    #[serde(default)]
    text: String,
    /// For question N, from 0: `own.N` is what was typed, `one.N` the option that was picked, and
    /// `any.N.K` an option that was ticked.
    #[serde(flatten)]
    fields: BTreeMap<String, String>,
}

/// What was typed replaces a picked option, and adds to ticked ones.
fn replies(fields: &BTreeMap<String, String>) -> Vec<String> {
    let reply = |index: usize| {
        let own = filled(fields.get(&format!("own.{index}"))?.clone());
        let own = own.or_else(|| fields.get(&format!("one.{index}")).cloned());
        let prefix = format!("any.{index}.");
        let ticked = fields.iter().filter(|(name, _)| name.starts_with(&prefix));
        Some(ticked.map(|(_, label)| label.clone()).chain(own).collect::<Vec<_>>().join(", "))
    };
    (0..).map_while(reply).collect()
}

pub async fn answer(
    State(app): State<Arc<App>>,
    Path(seq): Path<u32>,
    Form(AnswerForm { choice, text, fields }): Form<AnswerForm>,
) -> Response {
    let (answer, done) = match choice {
        Choice::Approve => (Answer::Approve { for_run: false }, "Approved"),
        Choice::ApproveForRun => (Answer::Approve { for_run: true }, "Approved for the run"),
        Choice::Deny => (Answer::Deny { reason: filled(text) }, "Denied"),
        Choice::Steer => (Answer::Steer { text }, "Steered"),
        Choice::Reply => (Answer::Reply { text }, "Answered"),
        Choice::Replies => (Answer::replying(replies(&fields)), "Answered"),
        Choice::Ack => (Answer::Ack, "Cleared"),
    };
    let outcome = app.blocking(move |app| {
        let (mut runs, messages) = app.runs("/".as_ref())?;
        let row = runs.answer(seq, answer)?;
        Ok(ActionReply::new(
            format!("{done}: {}", baton_core::text::clip(&row.summary, 100)),
            &messages,
        ))
    });
    reply(outcome.await, None)
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct OrderForm {
    text: String,
    budget: String,
    engine: String,
    message: Option<u64>,
}

pub async fn order(
    State(app): State<Arc<App>>,
    Path((id, action)): Path<(RunId, Action)>,
    Form(OrderForm { text, budget, engine, message }): Form<OrderForm>,
) -> Response {
    let outcome = app.blocking(move |app| {
        let ((mut runs, messages), budget) = (app.runs("/".as_ref())?, settings(&budget));
        let takes_budget = matches!(action, Action::Resume | Action::FollowUp | Action::Switch);
        if !takes_budget && !budget.is_empty() {
            return Err(Failure::new("nothing was done: that button does not send a budget")
                .hint("press Resume to send it, or empty the field first"));
        }
        runs.recover(RECOVERY_WAIT)?;
        let outcome = match action {
            Action::Finish => runs.finish(id),
            Action::TakeOver => runs.take_over(id, false),
            Action::HandBack => runs.hand_back(id, Some(text)),
            Action::Pause => runs.pause(id),
            Action::Resume => runs.resume(id, Resume { budget, ..Resume::default() }),
            Action::FollowUp => {
                runs.resume(id, Resume { prompt: Some(text), budget, ..Resume::default() })
            }
            Action::Steer => runs.steer(id, text),
            Action::Withdraw => runs.withdraw(id, message),
            Action::Abort => runs.abort(id),
            Action::Switch => {
                let (engine, prompt) = (engine_named(&engine)?, filled(text));
                runs.switch(id, Switch { engine, prompt, budget, ..Switch::default() })
            }
        }?;
        let (name, state) = (&outcome.run.spec.name, outcome.run.state());
        let headline = match action {
            Action::TakeOver => format!("{name} is yours."),
            Action::HandBack => format!("{name} is back with its agent."),
            Action::Withdraw => "The agent will not get it.".into(),
            Action::Steer => "The agent reads your guidance before it goes on.".into(),
            Action::Switch => {
                let engine = baton_engine::get(outcome.run.engine).display_name();
                format!("{name} goes on with {engine}.")
            }
            _ => format!("{name} is {state}."),
        };
        let go = (action == Action::TakeOver).then(|| format!("runs/{id}"));
        Ok(ActionReply { go, ..ActionReply::new(headline, &messages) })
    });
    let command = (action == Action::TakeOver).then(|| format!("lk take-over {id}"));
    reply(outcome.await.map_err(hints::for_form), command)
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct StartForm {
    project: String,
    workflow: Option<String>,
    prompt: String,
    name: String,
    until: String,
    engine: String,
    fallback: String,
    model: String,
    effort: String,
    budget: String,
    mode: Option<Mode>,
}

pub async fn start(State(app): State<Arc<App>>, Form(form): Form<StartForm>) -> Response {
    let outcome = app.blocking(move |app| {
        let project = app.reader()?.known_project(&form.project)?;
        let (mut runs, messages) = app.runs(&project.root)?;
        runs.recover(RECOVERY_WAIT)?;
        let engine = |name| filled(name).as_deref().map(engine_named).transpose();
        let model = ModelOptions { model: filled(form.model), effort: filled(form.effort) };
        let command = EngineOptions {
            fallback: engine(form.fallback)?.into(),
            ..EngineOptions::new(engine(form.engine)?, model)
        };
        let new = match &form.workflow {
            Some(name) => runs.workflow(name)?,
            None => NewRun {
                prompt: Some(form.prompt),
                name: filled(form.name),
                until: filled(form.until),
                engine: EngineRequest { command, ..EngineRequest::default() },
                budget: settings(&form.budget),
                mode: form.mode.unwrap_or(Mode::Headless),
                ..NewRun::default()
            },
        };
        let spec = runs.start(NewRun { detach: true, ..new })?.run.spec;
        let outcome = ActionReply::new(format!("Started {}.", spec.name), &messages);
        Ok(ActionReply { go: Some(format!("runs/{}", spec.id)), ..outcome })
    });
    reply(outcome.await.map_err(hints::for_form), None)
}
