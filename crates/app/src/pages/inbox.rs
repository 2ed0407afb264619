//! What needs the person.

use std::sync::Arc;

use askama::Template;
use axum::extract::{Path, Query, State};
use axum::response::Response;
use baton_core::failure::Failure;
use baton_core::ids::RunId;
use baton_core::run::{ItemKind, Question, Summary};
use baton_ledger::InboxRow;
use baton_runs::{Detail, InboxItem};
use serde::Deserialize;

use super::diff::DiffPage;
use super::frame::{PageContext, Section, page};
use super::runs::Row;
use crate::state::App;
use crate::text::{Ago, under_home};

/// Each card reads its run's whole stream, so later items are only listed.
const IN_FULL: usize = 12;

#[derive(Template)]
#[template(path = "card.html")]
struct Card {
    row: InboxRow,
    detail: Detail,
    run: Summary,
    project: String,
    opened: Ago,
    /// Where a command would run, unless that is the top of the run's workdir.
    elsewhere: Option<String>,
    sheet: Option<DiffPage>,
}

impl Card {
    /// The questions of an item that a single click can't answer.
    fn questionnaire(&self) -> Option<&[Question]> {
        let Detail::Words { questions, .. } = &self.detail else { return None };
        questions.as_deref().filter(|all| all.len() > 1 || all.iter().any(|it| it.multiple))
    }

    fn read(context: &PageContext, seq: u32, page: Option<usize>) -> Result<Self, Failure> {
        let InboxItem { row, detail } = context.runs.item(seq)?;
        let run = context.runs.find(&row.run.to_string())?;
        let (mut elsewhere, mut sheet) = (None, None);
        if let Detail::Approval { cwd, diff, .. } = &detail {
            elsewhere = (*cwd != run.workdir).then(|| under_home(cwd, &context.app.home.user));
            sheet = diff.as_ref().map(|diff| {
                let inside = diff.strip_prefix(&format!("--- {}/", run.workdir.display()));
                let inside = inside.map(|rest| format!("--- {rest}"));
                DiffPage::new(inside.as_ref().unwrap_or(diff), page, format!("inbox/{seq}?page="))
            });
        }
        let (project, opened) = (context.project(&run.project).name, Ago(row.opened));
        Ok(Self { row, detail, run, project, opened, elsewhere, sheet })
    }
}

/// Open items: those that block an agent before the notes, and the oldest first. Any page can
/// include them, once.
#[derive(Template)]
#[template(path = "items.html")]
pub struct Items {
    cards: Vec<Card>,
    rest: Vec<InboxRow>,
}

impl Items {
    pub fn read(context: &PageContext, of: Option<RunId>) -> Result<Self, Failure> {
        Self::matching(context, |row| of.is_none_or(|run| run == row.run))
    }

    /// Those of every run that are no notes.
    pub fn decisions(context: &PageContext) -> Result<Self, Failure> {
        Self::matching(context, |row| row.kind != ItemKind::Note)
    }

    fn matching(
        context: &PageContext,
        is_wanted: impl Fn(&InboxRow) -> bool,
    ) -> Result<Self, Failure> {
        let mut rows = context.runs.inbox()?;
        rows.retain(is_wanted);
        rows.sort_by_key(|row| row.kind == ItemKind::Note);
        let mut items = Self { cards: Vec::new(), rest: Vec::new() };
        for row in rows {
            // The page of one that can't be read says why.
            match (items.cards.len() < IN_FULL).then(|| Card::read(context, row.seq, None)) {
                Some(Ok(card)) => items.cards.push(card),
                _ => items.rest.push(row),
            }
        }
        Ok(items)
    }

    pub fn is_empty(&self) -> bool {
        self.cards.is_empty() && self.rest.is_empty()
    }
}

#[derive(Template)]
#[template(path = "inbox.html")]
struct Inbox {
    items: Items,
    /// The runs that have not ended.
    rows: Vec<Row>,
}

pub async fn all(State(app): State<Arc<App>>) -> Response {
    page(app, Section::Inbox, |context| {
        let rows = Row::all(context, context.runs.not_ended()?);
        Ok(("Inbox".into(), Inbox { items: Items::read(context, None)?, rows }))
    })
    .await
}

#[derive(Deserialize)]
pub struct Paged {
    page: Option<usize>,
}

pub async fn one(
    State(app): State<Arc<App>>,
    Path(seq): Path<u32>,
    Query(paged): Query<Paged>,
) -> Response {
    page(app, Section::Inbox, move |context| {
        let items = Items { cards: vec![Card::read(context, seq, paged.page)?], rest: Vec::new() };
        Ok((format!("Item {seq}"), Inbox { items, rows: Vec::new() }))
    })
    .await
}
