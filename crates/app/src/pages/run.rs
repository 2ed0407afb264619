//! One run.

use std::sync::Arc;

use askama::Template;
use axum::extract::{Path, Query, State};
use axum::response::Response;
use baton_core::failure::Failure;
use baton_core::launch::FloorLevel;
use baton_core::run::{self, BudgetKey, Summary, notes};
use baton_engine::Engine;
use baton_runs::CheckStatus;
use baton_runs::history::{Action, KnownProject, RunHistory};
use serde::Deserialize;

use super::changes::{Changes, ChangesQuery};
use super::checks::CheckList;
use super::conversation::Conversation;
use super::frame::{PageContext, Section, page};
use super::inbox::Items;
use super::landing::LandingPanel;
use super::proof::ProofPanel;
use super::status::StatusView;
use super::timeline::Timeline;
use crate::state::App;
use crate::text::{Markdown, under_home};

enum Tab {
    Conversation(Conversation),
    Changes(Box<Changes>),
}

#[derive(Template)]
#[template(path = "run.html")]
struct Page {
    whole: run::Run,
    run: Summary,
    project: KnownProject,
    status: StatusView,
    workdir: String,
    /// The installed engines that it could switch to.
    other_engines: Vec<&'static dyn Engine>,
    /// The command that reaches its pane.
    directions: Option<String>,
    checks: CheckList,
    /// Drawn already, since it borrows the run.
    landing: Option<String>,
    proof: Option<ProofPanel>,
    pass_is_outdated: bool,
    items: Items,
    timeline: Timeline,
    tab: Tab,
}

impl Page {
    fn read(
        context: &PageContext,
        name: &str,
        tab: impl FnOnce(&RunHistory) -> Tab,
    ) -> Result<(String, Self), Failure> {
        let id = context.runs.find(name)?.id;
        // Read first, so that a result is never shown beside the run as it was before.
        let operation = context.app.operations.latest(id);
        let history = context.runs.history(id)?;
        let (timeline, tab) = (Timeline::new(&history), tab(&history));
        let checks = CheckList::short(&history);
        let RunHistory { run: whole, summary: mut run, .. } = history;
        let CheckStatus { proof, pass_is_outdated } = CheckStatus::read(&whole, &context.runs);
        run.proof = proof;
        let is_other =
            |it: &&dyn Engine| it.id() != run.engine && it.is_installed(&context.app.env);
        let page = Self {
            other_engines: baton_engine::all().iter().copied().filter(is_other).collect(),
            project: context.project(&run.project),
            status: StatusView::of(&run),
            workdir: under_home(&run.workdir, &context.app.home.user),
            directions: context.runs.directions(&whole),
            landing: LandingPanel::read(context, &whole, operation).map(|it| it.to_string()),
            checks,
            items: Items::read(context, Some(run.id))?,
            proof: run.proof.as_ref().map(ProofPanel::new),
            pass_is_outdated,
            whole,
            run,
            timeline,
            tab,
        };
        Ok((page.run.name.clone(), page))
    }

    fn can(&self, action: Action) -> bool {
        action.is_allowed_for(&self.whole)
    }

    /// The id, heading and text of what the agent has given back in the latest round.
    fn answer(&self) -> Option<(&'static str, &'static str, Markdown)> {
        let latest = &self.whole.dialogue.latest;
        let last_message = latest.last_message.clone().filter(|_| !self.run.working);
        match latest.output.clone() {
            Some(output) => Some(("deliverable", "Deliverable", Markdown(output))),
            None => Some(("last-message", "The agent's last message", Markdown(last_message?))),
        }
    }

    /// The last deliverable, where the latest round has none.
    fn earlier_deliverable(&self) -> Option<Markdown> {
        let dialogue = &self.whole.dialogue;
        let last = dialogue.earlier.iter().rev().find_map(|answer| answer.output.clone());
        last.filter(|_| dialogue.latest.output.is_none()).map(Markdown)
    }

    fn engine_name(&self) -> &'static str {
        baton_engine::get(self.run.engine).display_name()
    }

    fn is_spent(&self) -> bool {
        self.run.budget.spent(&BudgetKey::ALL, &self.run.usage).is_some()
    }

    fn floor(&self) -> Option<&'static str> {
        self.run.floor.map(FloorLevel::protection)
    }

    fn changed_test_files(&self) -> Vec<String> {
        let checks = self.run.check.iter();
        checks.flat_map(|check| &check.changed_test_files).map(notes::file_line).collect()
    }
}

#[derive(Deserialize)]
pub struct ConversationQuery {
    end: Option<usize>,
}

pub async fn conversation(
    State(app): State<Arc<App>>,
    Path(name): Path<String>,
    Query(query): Query<ConversationQuery>,
) -> Response {
    page(app, Section::Runs, move |context| {
        Page::read(context, &name, |history| {
            Tab::Conversation(Conversation::new(history, query.end))
        })
    })
    .await
}

pub async fn changes(
    State(app): State<Arc<App>>,
    Path(name): Path<String>,
    Query(query): Query<ChangesQuery>,
) -> Response {
    page(app, Section::Runs, move |context| {
        Page::read(context, &name, |history| {
            Tab::Changes(Box::new(Changes::new(&context.runs, history, &query)))
        })
    })
    .await
}
