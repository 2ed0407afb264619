//! The opening and the Pack. Nothing here writes.

use std::time::Duration;

use baton_core::content::ContentId;
use baton_core::failure::Failure;
use baton_core::ids::StreamId;
use baton_core::task::opening::{self, Reader};
use baton_core::task::pack::{DEFAULT_BUDGET, Pack, Selection};
use baton_core::task::{CurrentContent, Statement, Task, units};
use baton_workspace::Workspace;

use super::text_response;
use crate::response::{Integrity, PackView};
use crate::service::{LoadedTask, TaskService};
use crate::{Data, PackQuery, Response, current, views};

/// How long the Pack of a starting conversation waits for the files. The hook has seven seconds in all.
const HOOK_READING_TIME: Duration = Duration::from_secs(5);
/// The same in a run, whose engine waits for its keeper.
const RUN_READING_TIME: Duration = Duration::from_secs(30);

impl TaskService<'_> {
    pub(super) fn pack(&mut self, query: &PackQuery) -> Result<Response, Failure> {
        let (whole, found) = current::snapshot_during(self.workspace, || self.find_or_last());
        let found = found?;
        let LoadedTask { row, task } = &found;
        let chosen = query.selection.of(task);
        let reader = self.reader(Some(row.stream), task)?;
        let mut current = read_current(self.workspace, whole, task, &query.selection, &chosen);
        let pack = render(
            &found,
            &reader,
            &query.selection,
            &current,
            query.budget.unwrap_or(DEFAULT_BUDGET),
        );
        if query.with_data && query.selection.is_everything() {
            current::add_changed_files(
                self.workspace,
                task,
                &chosen,
                &mut current,
                current::DIFFS_ON_REQUEST,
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
            checked_by_run: task.checked_by.is_some(),
            proof: task.proof_report(&current),
            check_failure: task.check_failure_on(&current),
            last_check: task
                .evidence
                .all()
                .iter()
                .rfind(|it| task.is_check(it))
                .map(|it| it.number),
            integrity: Integrity::of(task.broken),
            sessions: task.sessions.all().iter().take(most).map(views::session).collect(),
            statements: chosen
                .iter()
                .take(most)
                .map(|s| views::statement(task, s, &current))
                .collect(),
            opening,
            pack,
        };
        Ok(Response { text, data: Data::Pack(Box::new(view)) })
    }

    pub(super) fn context(&mut self) -> Result<Response, Failure> {
        let Some(LoadedTask { row, task }) = self.try_find()? else {
            return self.without_task().map(text_response);
        };
        Ok(text_response(opening::opening(
            &task,
            row.number,
            &self.reader(Some(row.stream), &task)?,
        )))
    }

    /// The opening and the Pack within `limit` UTF-16 units, or else a pointer to them.
    pub(crate) fn briefing(&mut self, limit: usize) -> Result<String, Failure> {
        let time = if self.requester.run.is_some() { RUN_READING_TIME } else { HOOK_READING_TIME };
        let workspace = self.workspace.within(time);
        let Some(found) = self.try_find()? else { return self.without_task() };
        let LoadedTask { row, task } = &found;
        let reader = self.reader(Some(row.stream), task)?;
        let opening = opening::opening(task, row.number, &reader) + "\n\n";
        let selection = Selection::default();
        let current = read_current(&workspace, None, task, &selection, &selection.of(task));
        let budget = limit.saturating_sub(units(&opening));
        let whole = opening + &render(&found, &reader, &selection, &current, budget);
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
        Ok(opening::without_task(&self.reader(None, &Task::default())?, &open))
    }

    fn reader<'t>(
        &mut self,
        stream: Option<StreamId>,
        task: &'t Task,
    ) -> Result<Reader<'t>, Failure> {
        Ok(Reader {
            agent: self.requester.agent(task),
            session: self.requester.session(task),
            now: self.store.now()?,
            run: self.requester.run.map(|run| run.run),
            supervised: stream.map(|stream| self.supervised(stream, task)).unwrap_or_default(),
        })
    }
}

fn read_current(
    workspace: &Workspace,
    whole: Option<ContentId>,
    task: &Task,
    selection: &Selection,
    chosen: &[&Statement],
) -> CurrentContent {
    let cited = chosen.iter().flat_map(|statement| task.cited(statement));
    let mut current =
        current::contents_reusing(whole, workspace, task, cited.chain(Pack::runs(task)));
    let most = if selection.is_everything() {
        current::DIFFS_IN_A_PACK
    } else {
        current::DIFFS_ON_REQUEST
    };
    current::add_changed_files(workspace, task, chosen, &mut current, most);
    let whole = current.contents.get(&[][..]).cloned();
    current.is_proved =
        task.proved.as_ref().is_some_and(|it| current::is_proved(workspace, it, whole));
    current.is_out_of_time = workspace.is_out_of_time();
    current.missing_work = current::missing_work(workspace, task, &current);
    current
}

fn render(
    found: &LoadedTask,
    reader: &Reader<'_>,
    selection: &Selection,
    current: &CurrentContent,
    budget: usize,
) -> String {
    let own = reader.open_session().map(|own| own.id);
    Pack { task: &found.task, number: found.row.number, current, own, selection }.render(budget)
}
