//! The opening and the Pack. Nothing here writes.

use baton_core::content::ContentId;
use baton_core::failure::Failure;
use baton_core::task::opening::{self, Reader};
use baton_core::task::pack::{DEFAULT_BUDGET, Pack, Selection};
use baton_core::task::{Present, Statement, Task, units};

use super::words;
use crate::response::{Integrity, PackView};
use crate::service::{Found, TaskService};
use crate::{Data, PackQuery, Response, present, views};

impl TaskService<'_> {
    pub(super) fn pack(&mut self, query: &PackQuery) -> Result<Response, Failure> {
        let (whole, found) = present::whole_during(self.workspace, || self.find_or_last());
        let found = found?;
        let Found { row, task } = &found;
        let chosen = query.selection.of(task);
        let reader = self.reader(task)?;
        let mut present = self.present(whole, task, &query.selection, &chosen);
        let pack = render(
            &found,
            &reader,
            &query.selection,
            &present,
            query.budget.unwrap_or(DEFAULT_BUDGET),
        );
        if query.with_data && query.selection.is_everything() {
            present::name_changes(
                self.workspace,
                task,
                &chosen,
                &mut present,
                present::DIFFS_ON_REQUEST,
            );
        }
        let opening = opening::opening(task, row.number, &reader);
        let most = if query.with_data { usize::MAX } else { 0 };
        let text = format!("{opening}\n\n{pack}");
        let view = PackView {
            task: row.number,
            id: row.stream,
            title: task.title.clone(),
            goal: task.goal.clone(),
            state: task.state,
            integrity: Integrity::of(task.broken),
            sessions: task.sessions.all().iter().take(most).map(views::session).collect(),
            statements: chosen
                .iter()
                .take(most)
                .map(|s| views::statement(task, s, &present))
                .collect(),
            opening,
            pack,
        };
        Ok(Response { text, data: Data::Pack(Box::new(view)) })
    }

    pub(super) fn context(&mut self) -> Result<Response, Failure> {
        let Some(Found { row, task }) = self.look()? else { return self.without_task().map(words) };
        Ok(words(opening::opening(&task, row.number, &self.reader(&task)?)))
    }

    /// The opening and the Pack within `limit` UTF-16 units, or else a pointer to them.
    pub(crate) fn briefing(&mut self, limit: usize) -> Result<String, Failure> {
        let Some(found) = self.look()? else { return self.without_task() };
        let Found { row, task } = &found;
        let reader = self.reader(task)?;
        let opening = opening::opening(task, row.number, &reader) + "\n\n";
        let selection = Selection::default();
        let present = self.present(None, task, &selection, &selection.of(task));
        let budget = limit.saturating_sub(units(&opening));
        let whole = opening + &render(&found, &reader, &selection, &present, budget);
        if units(&whole) <= limit {
            return Ok(whole);
        }
        // Part of a Pack would mislead, since a Session with no line reads as ended.
        Ok(format!(
            "memprove keeps the record of this project's Task {0}. Its Pack is too long to show here. Before \
             anything else, call the memprove MCP tool `pack`, or run `memprove pack --task {0}`.",
            row.number
        ))
    }

    fn without_task(&mut self) -> Result<String, Failure> {
        let open = match self.open_tasks()? {
            None => "No Task is open.".into(),
            Some(open) => format!(
                "Open Tasks: {open}. To continue one, call the MCP tools `pack`, then `begin`, with `task: N` (or `memprove pack --task N`, then `memprove begin --task N`)."
            ),
        };
        Ok(opening::without_task(&self.reader(&Task::default())?, &open))
    }

    fn reader<'t>(&mut self, task: &'t Task) -> Result<Reader<'t>, Failure> {
        Ok(Reader {
            agent: self.asker.agent(task),
            session: self.asker.session(task),
            now: self.store.now()?,
            run: self.asker.run.map(|run| run.run),
        })
    }

    fn present(
        &self,
        whole: Option<ContentId>,
        task: &Task,
        selection: &Selection,
        chosen: &[&Statement],
    ) -> Present {
        let cited = chosen.iter().flat_map(|statement| task.cited(statement));
        let mut present =
            present::contents_given(whole, self.workspace, task, cited.chain(Pack::runs(task)));
        let most = if selection.is_everything() {
            present::DIFFS_IN_A_PACK
        } else {
            present::DIFFS_ON_REQUEST
        };
        present::name_changes(self.workspace, task, chosen, &mut present, most);
        present.absent = present::absent(self.workspace, task, &present);
        present
    }
}

fn render(
    found: &Found,
    reader: &Reader<'_>,
    selection: &Selection,
    present: &Present,
    budget: usize,
) -> String {
    let own = reader.open_session().map(|own| own.id);
    Pack { task: &found.task, number: found.row.number, present, own, selection }.render(budget)
}
