//! Whether a run's work has landed, the forms that act on it, and what came of the last.

use askama::Template;
use baton_core::failure::Failure;
use baton_core::forge::PullRequestState;
use baton_core::run::{PullRequestLink, Run};
use baton_runs::LandingPlace;
use baton_runs::history::WorkAction;

use super::frame::PageContext;
use crate::operations::Operation;
use crate::text::under_home;

#[derive(Template)]
#[template(path = "landing.html")]
pub struct LandingPanel<'a> {
    run: &'a Run,
    /// Where it would land and that checkout's name, if landing is offered.
    place: Option<Result<(LandingPlace, String), Failure>>,
    operation: Option<Operation>,
}

impl<'a> LandingPanel<'a> {
    /// `None` where there is nothing to show or do.
    pub fn read(context: &PageContext, run: &'a Run, operation: Option<Operation>) -> Option<Self> {
        let place = WorkAction::Land.is_offered_for(run).then(|| {
            let place = context.runs.landing_place(run)?;
            let name = under_home(&place.checkout, &context.app.home.user);
            Ok((place, name))
        });
        (run.spec.worktree.is_some() || run.goal.is_some()).then_some(Self {
            run,
            place,
            operation,
        })
    }

    fn offers(&self, action: WorkAction) -> bool {
        action.is_offered_for(self.run)
    }

    fn last_number(&self) -> u64 {
        self.operation.as_ref().map_or(0, |operation| operation.number)
    }

    /// A refused landing is no news once the run has landed from a terminal.
    fn shown_operation(&self) -> Option<&Operation> {
        let is_refused_landing =
            |it: &Operation| it.action == WorkAction::Land && matches!(it.result, Some(Err(_)));
        self.operation
            .as_ref()
            .filter(|it| !is_refused_landing(it) || self.run.work.landed.is_none())
    }

    fn is_busy(&self) -> bool {
        self.operation.as_ref().is_some_and(|operation| operation.result.is_none())
    }

    fn has_open_pull_request(&self) -> bool {
        self.run.pull_request.link.as_ref().is_some_and(|link| link.state == PullRequestState::Open)
    }
}

/// A forge gives the address, and only one on the web becomes a link.
fn is_on_the_web(link: &PullRequestLink) -> bool {
    ["https://", "http://"].iter().any(|scheme| link.url.starts_with(scheme))
}

fn doing(operation: &Operation) -> &'static str {
    match operation.action {
        WorkAction::Land => "Landing",
        WorkAction::PullRequest => "Publishing",
        WorkAction::Unfollow => "Unfollowing",
        WorkAction::Update => "Updating",
        WorkAction::Check => "Checking",
        WorkAction::Clean => "Cleaning",
    }
}
