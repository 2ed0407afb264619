//! The forms for a run's work: landing it and the like, and comments on its lines.

use std::path::Path as FilePath;
use std::sync::Arc;

use axum::extract::{Path, State};
use axum::response::Response;
use axum::{Form, Json};
use baton_core::failure::Failure;
use baton_core::ids::{CommitId, RunId};
use baton_core::run::{ProofReport, PullRequestOptions};
use baton_core::task::ProofWords;
use baton_runs::history::WorkAction;
use baton_runs::landing::{
    CleanResult, CleanScope, Expected, Land, LandStrategy, Series, Source, Wording,
};
use baton_runs::{CheckFailure, LineComment, RECOVERY_WAIT, Review, RunReader, Runs};
use serde::Deserialize;

use crate::actions::{ActionReply, reply, settings};
use crate::operations::Progress;
use crate::state::App;

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct WorkForm {
    /// The number of the last operation that the page showed.
    after: u64,
    squash: bool,
    check: bool,
    /// These three are what the page showed of a landing.
    branch: String,
    head: String,
    work: String,
    draft: bool,
    follow: bool,
}

/// Answers as soon as the operation has begun. The run's page shows the rest.
pub async fn work(
    State(app): State<Arc<App>>,
    Path((id, action)): Path<(RunId, WorkAction)>,
    Form(form): Form<WorkForm>,
) -> Response {
    let begun = app.operations.begin(id, action, form.after);
    if begun.is_ok() {
        tokio::spawn(async move {
            let operations = Arc::clone(&app.operations);
            operations.end(id, app.blocking(move |app| carry_out(&app, id, action, form)).await);
        });
    }
    reply(begun.map(|()| ActionReply::default()), None)
}

fn carry_out(
    app: &App,
    id: RunId,
    action: WorkAction,
    form: WorkForm,
) -> Result<Vec<String>, Failure> {
    let reader = app.reader()?;
    let run = reader.read(id)?;
    // The daemon's own folder means nothing, so it acts as a command in the run's checkout would.
    let place = reader.landing_place(&run).map(|place| place.checkout);
    let mut runs = open(app, id, &place.unwrap_or(run.spec.project.root))?;
    match action {
        WorkAction::Land => {
            let mut series = Series::new(form.check, Arc::clone(&app.operations.interrupted));
            Ok(runs.land(&form.into_landing(id), &mut series)?.report(&wording()))
        }
        WorkAction::PullRequest => {
            let WorkForm { draft, follow, .. } = form;
            let options = PullRequestOptions { draft, follow, ..PullRequestOptions::default() };
            Ok(runs.pull_request(id, &options)?.report(&wording()))
        }
        WorkAction::Unfollow => {
            runs.unfollow(id).map(|_| vec!["Its pull request is no longer followed.".into()])
        }
        WorkAction::Update => runs.update(id, None).map(|_| Vec::new()),
        WorkAction::Check => check(&mut runs, id),
        WorkAction::Clean => clean(&mut runs, id),
    }
}

fn open(app: &App, id: RunId, folder: &FilePath) -> Result<Runs, Failure> {
    let reader = RunReader::open(app.home.clone(), app.env.clone(), folder.to_owned())?;
    let mut runs = Runs::new(reader, Box::new(Progress(Arc::clone(&app.operations), id)));
    runs.recover(RECOVERY_WAIT)?;
    Ok(runs)
}

impl WorkForm {
    fn into_landing(self, id: RunId) -> Land {
        let (head, work) = (CommitId(self.head), CommitId(self.work));
        Land {
            source: Source::Run(id),
            strategy: if self.squash { LandStrategy::Squash } else { LandStrategy::Merge },
            message: None,
            credentials: Vec::new(),
            dry_run: false,
            expected: Some(Expected { branch: self.branch, head, work }),
        }
    }
}

fn wording() -> Wording {
    Wording { good: Default::default(), warn: Default::default(), proof: proof_lines }
}

/// Only the headline, since the page has the details above it.
fn proof_lines(proof: &ProofReport, content: &str) -> Vec<String> {
    let ProofWords { status, meaning, .. } = ProofWords::new(proof, content);
    vec![format!("The proof is {status}: {meaning}.")]
}

fn check(runs: &mut Runs, id: RunId) -> Result<Vec<String>, Failure> {
    runs.check(id, |_, _| ())?;
    let (view, run) = runs.show(id)?;
    if let Some(CheckFailure { reason, .. }) = run.goal.as_ref().and_then(CheckFailure::of) {
        return Err(Failure::new(format!("not confirmed: {reason}")));
    }
    let proof = view.summary.proof.filter(|proof| proof.current);
    proof.map(|proof| proof_lines(&proof, "present")).ok_or_else(|| {
        Failure::new("not confirmed: it passed, but that is no proof of the present content")
    })
}

fn clean(runs: &mut Runs, id: RunId) -> Result<Vec<String>, Failure> {
    let Some(cleaned) = runs.clean(CleanScope::Run(id), false)?.pop() else {
        return Ok(vec![format!("{id} has no worktree.")]);
    };
    match cleaned.result {
        CleanResult::Kept(reason) => Err(Failure::new(format!(
            "its worktree was kept: {reason} (in {})",
            cleaned.workdir.display()
        ))),
        CleanResult::Removed | CleanResult::Removable => Ok(vec![
            "Removed its worktree. The branch stays, and a follow-up brings the worktree back."
                .into(),
        ]),
    }
}

#[derive(Deserialize)]
pub struct CommentsForm {
    comments: Vec<LineComment>,
    budget: String,
}

pub async fn comments(
    State(app): State<Arc<App>>,
    Path(id): Path<RunId>,
    Json(CommentsForm { comments, budget }): Json<CommentsForm>,
) -> Response {
    let outcome = app.blocking(move |app| {
        let (mut runs, messages) = app.runs("/".as_ref())?;
        runs.recover(RECOVERY_WAIT)?;
        let sent = baton_core::text::count(comments.len(), "comment");
        runs.send_review(id, Review { comments, budget: settings(&budget) })?;
        Ok(ActionReply::new(format!("Sent {sent} to the agent."), &messages))
    });
    reply(outcome.await, None)
}
