//! One run.

use std::sync::Arc;

use askama::Template;
use axum::extract::{Path, Query, State};
use axum::response::Response;
use baton_core::failure::Failure;
use baton_core::launch::FloorLevel;
use baton_core::run::{self, BudgetKey, Holder, Summary, notes};
use baton_engine::Engine;
use baton_runs::CheckStatus;
use baton_runs::history::{Action, HolderPeriod, KnownProject, RunHistory};
use serde::Deserialize;

use super::conversation::Conversation;
use super::diff::DiffPage;
use super::frame::{PageContext, Section, page};
use super::inbox::Items;
use super::proof::ProofPanel;
use super::status::StatusView;
use super::timeline::{Timeline, agent_name};
use crate::state::App;
use crate::text::{Markdown, local, under_home};

enum Tab {
    Conversation(Conversation),
    Changes {
        stretches: Vec<(usize, &'static str, String)>,
        chosen: usize,
        was_updated: bool,
        sheet: Result<DiffPage, Failure>,
    },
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
    deliverable: Option<Markdown>,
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
        let history = context.runs.history(context.runs.find(name)?.id)?;
        let (timeline, tab) = (Timeline::new(&history), tab(&history));
        let RunHistory { run: whole, summary: mut run, .. } = history;
        let CheckStatus { proof, pass_is_outdated } = CheckStatus::read(&whole);
        run.proof = proof;
        let is_other =
            |it: &&dyn Engine| it.id() != run.engine && it.is_installed(&context.app.env);
        let page = Self {
            other_engines: baton_engine::all().iter().copied().filter(is_other).collect(),
            project: KnownProject::at(&run.project),
            status: StatusView::of(&run),
            workdir: under_home(&run.workdir, &context.app.home.user),
            directions: context.runs.directions(&whole),
            deliverable: run.deliverable.clone().map(Markdown),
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

    fn engine_name(&self) -> &'static str {
        baton_engine::get(self.run.engine).display_name()
    }

    fn is_spent(&self) -> bool {
        self.run.budget.spent(&BudgetKey::ALL, &self.run.usage).is_some()
    }

    fn floor(&self) -> Option<&'static str> {
        self.run.floor.map(|level| if level == FloorLevel::Kernel { "kernel" } else { "gate" })
    }

    fn changed_test_files(&self) -> Vec<String> {
        let checks = self.run.check.iter();
        checks.flat_map(|check| &check.changed_test_files).map(notes::file_line).collect()
    }
}

#[derive(Deserialize)]
pub struct Part {
    end: Option<usize>,
    /// Counted from 1.
    stretch: Option<usize>,
    page: Option<usize>,
}

pub async fn conversation(
    State(app): State<Arc<App>>,
    Path(name): Path<String>,
    Query(part): Query<Part>,
) -> Response {
    page(app, Section::Runs, move |context| {
        Page::read(context, &name, |history| {
            Tab::Conversation(Conversation::new(history, part.end))
        })
    })
    .await
}

pub async fn changes(
    State(app): State<Arc<App>>,
    Path(name): Path<String>,
    Query(part): Query<Part>,
) -> Response {
    page(app, Section::Runs, move |context| {
        Page::read(context, &name, |RunHistory { run, lanes, .. }| {
            let chosen = part.stretch.filter(|n| *n <= lanes.stretches.len()).unwrap_or(0);
            let stretch = chosen.checked_sub(1).map(|index| &lanes.stretches[index]);
            let was_updated = stretch.is_some_and(|stretch| stretch.was_updated);
            let patch = match stretch {
                Some(stretch) => context.runs.diff_of(run, stretch),
                None => context.runs.diff(run),
            };
            let patch = patch.and_then(|diff| diff.bytes(baton_runs::DiffForm::Readable));
            let address = format!("runs/{}/changes?stretch={chosen}&page=", run.spec.id);
            let sheet = patch
                .map(|patch| DiffPage::new(&String::from_utf8_lossy(&patch), part.page, address));
            let choice = |(number, stretch): (usize, &HolderPeriod)| {
                let (class, who) = match stretch.holder {
                    Holder::Agent => ("agent", agent_name(stretch.engine, lanes)),
                    Holder::Person => ("person", "You"),
                };
                (number, class, format!("{who}, from {}", local(stretch.began, "%H:%M")))
            };
            let stretches = (1..).zip(&lanes.stretches).map(choice).collect();
            Tab::Changes { stretches, chosen, was_updated, sheet }
        })
    })
    .await
}
