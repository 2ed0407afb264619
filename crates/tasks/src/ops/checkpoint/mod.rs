//! Making, retiring and reaffirming statements: all of a batch, or none.

mod reaffirm;

use baton_core::failure::Failure;
use baton_core::ids::{SessionId, TaskNumber};
use baton_core::task::{
    Event, EvidenceNumber, SessionRef, Statement, StatementKind, StatementNumber, Task, pack,
    takeover,
};
use baton_workspace::Workspace;

use super::evidence::passed;
use crate::desk::{Asker, Desk, Found};
use crate::response::Stated;
use crate::writer::Writer;
use crate::{Checkpoint, Data, Decision, EvidenceRef, Response, limits, present, views};

impl Desk<'_> {
    pub(super) fn checkpoint(&mut self, checkpoint: &Checkpoint) -> Result<Response, Failure> {
        check_size(checkpoint)?;
        self.batch(|batch| {
            batch.start_checkpoint(&checkpoint.open);
            for withdrawal in &checkpoint.withdraw {
                let reason = limits::text("the reason for withdrawing", &withdrawal.reason)?;
                let (session, statement) =
                    (batch.session, batch.overrule(withdrawal.statement)?.number);
                batch.writer.emit(Event::Withdrawn { session, statement, reason });
            }
            batch.superseding(&checkpoint.supersedes, |batch| {
                for fact in &checkpoint.facts {
                    let evidence = batch.citations(&fact.evidence)?;
                    batch.state(
                        StatementKind::Fact,
                        limits::text("a fact", &fact.text)?,
                        evidence,
                        None,
                    );
                }
                for text in &checkpoint.open {
                    batch.open_item(limits::text("an open item", text)?);
                }
                if let Some(text) = &checkpoint.next {
                    batch.state(
                        StatementKind::NextAction,
                        limits::text("the next action", text)?,
                        Vec::new(),
                        None,
                    );
                }
                Ok(())
            })?;
            batch.reaffirm(checkpoint)
        })
    }

    pub(super) fn decide(&mut self, decision: &Decision) -> Result<Response, Failure> {
        let text = limits::text("the decision", &decision.text)?;
        let rationale = limits::optional("the rationale", decision.rationale.as_deref())?;
        self.batch(|batch| {
            batch.asker.not_sub_agent(&batch.writer.task, "decide")?;
            batch.superseding(&decision.supersedes, |batch| {
                batch.state(StatementKind::Decision, text.clone(), Vec::new(), rationale.clone());
                Ok(())
            })
        })
    }

    fn batch(
        &mut self,
        fill: impl Fn(&mut Batch<'_>) -> Result<(), Failure>,
    ) -> Result<Response, Failure> {
        let Found { row, task } = self.find()?;
        let workspace = self.workspace;
        // The answer looks at the working copy, which is too slow to do between reading and appending.
        let (touched, notes) = self.write(row.stream, task, |writer, asker| {
            let session = asker.recorder(writer, row.number)?;
            let mut batch =
                Batch { writer, asker, workspace, session, touched: Vec::new(), notes: Vec::new() };
            fill(&mut batch)?;
            Ok((batch.touched, batch.notes))
        })?;
        let Found { row, task } = self.read(row)?;
        Ok(response(workspace, &task, row.number, touched, notes))
    }
}

fn check_size(checkpoint: &Checkpoint) -> Result<(), Failure> {
    let Checkpoint { facts, open, next, supersedes, withdraw, reaffirm, reaffirm_on, reaffirm_all } =
        checkpoint;
    let made = facts.len() + open.len() + usize::from(next.is_some());
    let changed = supersedes.len() + withdraw.len() + reaffirm.len();
    let (problem, hint) = if made.max(changed) > limits::STATEMENTS {
        let (size, limit) = (made.max(changed), limits::STATEMENTS);
        (
            format!("the checkpoint has {size} statements, and the limit is {limit}"),
            "split it into several",
        )
    } else if !reaffirm_on.is_empty() && reaffirm.is_empty() {
        ("Evidence was given with no fact to carry".into(), "write `--fact TEXT --evidence rN`")
    } else if made == 0 && !supersedes.is_empty() {
        (
            "nothing new supersedes the old statement".into(),
            "add the new one, or use `--withdraw N --withdraw-reason TEXT`",
        )
    } else if made + changed == 0 && !reaffirm_all {
        (
            "the checkpoint is empty".into(),
            "give `--fact TEXT --evidence rN`, `--open TEXT` or `--next TEXT`",
        )
    } else {
        return Ok(());
    };
    Err(Failure::new(problem).hint(hint))
}

struct Batch<'a> {
    writer: &'a mut Writer,
    asker: &'a Asker,
    workspace: &'a Workspace,
    session: SessionId,
    touched: Vec<StatementNumber>,
    notes: Vec<String>,
}

impl Batch<'_> {
    fn state(
        &mut self,
        kind: StatementKind,
        text: String,
        evidence: Vec<EvidenceNumber>,
        rationale: Option<String>,
    ) {
        self.emit_statement(Event::Stated {
            session: self.session,
            kind,
            text,
            evidence,
            rationale,
            while_open: None,
        });
    }

    fn emit_statement(&mut self, event: Event) {
        self.writer.emit(event);
        self.touched.extend(self.writer.task.statements.last().map(|statement| statement.number));
    }

    /// A Session's first checkpoint notes each Session that it left open, unless the agent does.
    fn start_checkpoint(&mut self, own_items: &[String]) {
        let sessions = &self.writer.task.sessions;
        let first = sessions.get(self.session).filter(|own| !own.has_checkpoint);
        let earlier =
            sessions.open().filter(|other| first.is_some_and(|own| other.number < own.number));
        let mut left_open: Vec<_> = earlier.map(|other| other.number).collect();
        left_open.retain(|other| {
            !own_items.iter().any(|item| takeover::left_open_session(item) == Some(*other))
        });
        self.writer.emit(Event::CheckpointCreated { session: self.session });
        left_open.into_iter().for_each(|other| self.open_item(takeover::left_open_item(other)));
    }

    /// The item for a Session left open stands at most once, and only while that Session is open.
    fn open_item(&mut self, text: String) {
        let task = &self.writer.task;
        let about = takeover::left_open_session(&text)
            .and_then(|other| task.sessions.find(SessionRef::Number(other)));
        let (text, while_open) = match about {
            None => (text, None),
            Some(other) if !other.is_open() => {
                return self
                    .notes
                    .push(format!("{} has ended, so it needs no open item.", other.number));
            }
            Some(other) => {
                let standing = other.left_open_item.and_then(|item| task.statement(item));
                if let Some(item) = standing.filter(|item| item.retired.is_none()) {
                    return self.touched.push(item.number);
                }
                (takeover::left_open_item(other.number), Some(other.id))
            }
        };
        let (session, kind) = (self.session, StatementKind::OpenItem);
        self.emit_statement(Event::Stated {
            session,
            kind,
            text,
            evidence: Vec::new(),
            rationale: None,
            while_open,
        });
    }

    fn citations(&self, cited: &[EvidenceRef]) -> Result<Vec<EvidenceNumber>, Failure> {
        if cited.is_empty() {
            return Err(Failure::new("a fact needs Evidence, and one cites none").hint(
                "`memprove run -- COMMAND`, then `--fact TEXT --evidence last`; what no command shows is an `--open` item",
            ));
        }
        if cited.len() > limits::CITATIONS {
            return Err(Failure::new(format!(
                "a fact cites at most {} pieces of Evidence",
                limits::CITATIONS
            ))
            .hint("split it into several facts"));
        }
        let numbers =
            cited.iter().map(|which| Ok(passed(&self.writer.task, self.session, *which)?.number));
        Ok(Vec::from_iter(numbers.collect::<Result<std::collections::BTreeSet<_>, Failure>>()?))
    }

    /// A statement that still stands, and that the caller may retire.
    fn overrule(&mut self, number: StatementNumber) -> Result<&Statement, Failure> {
        let task = &self.writer.task;
        let statement = standing(task, number)?;
        let author =
            statement.session.and_then(|author| task.sessions.find(SessionRef::Number(author)));
        let name = self.asker.agent(task).name;
        let own = author.is_some_and(|author| {
            author.id == self.session || (name.is_some() && author.agent.name == name)
        });
        if !own && matches!(statement.kind, StatementKind::Fact | StatementKind::Decision) {
            self.asker.not_sub_agent(
                task,
                &format!("overrule another agent's {} ({number})", statement.kind),
            )?;
        }
        self.touched.push(number);
        Ok(statement)
    }

    /// Retires `old` in favour of what `make` states: of the same kind, where there is one.
    fn superseding(
        &mut self,
        old: &[StatementNumber],
        make: impl FnOnce(&mut Self) -> Result<(), Failure>,
    ) -> Result<(), Failure> {
        let kinds = old
            .iter()
            .map(|number| Ok(self.overrule(*number)?.kind))
            .collect::<Result<Vec<_>, Failure>>()?;
        let before = self.writer.task.statements.len();
        make(self)?;
        for (statement, kind) in old.iter().copied().zip(kinds) {
            let new = &self.writer.task.statements[before..];
            if let Some(by) =
                new.iter().find(|new| new.kind == kind).or(new.first()).map(|new| new.number)
            {
                self.writer.emit(Event::Superseded { session: self.session, statement, by });
            }
        }
        Ok(())
    }
}

fn standing(task: &Task, number: StatementNumber) -> Result<&Statement, Failure> {
    let problem = match task.statement(number).map(|statement| (statement, &statement.retired)) {
        Some((statement, None)) => return Ok(statement),
        Some((_, Some(retired))) => format!("{number} no longer stands ({retired})"),
        None => format!("this Task has no statement {number}"),
    };
    Err(Failure::new(problem).hint("`memprove pack` lists those that stand; nothing was recorded"))
}

fn response(
    workspace: &Workspace,
    task: &Task,
    number: TaskNumber,
    mut touched: Vec<StatementNumber>,
    notes: Vec<String>,
) -> Response {
    touched.sort_unstable();
    touched.dedup();
    let touched: Vec<_> = touched.into_iter().filter_map(|number| task.statement(number)).collect();
    let mut present =
        present::contents(workspace, task, touched.iter().flat_map(|fact| task.cited(fact)));
    present::name_changes(workspace, task, &touched, &mut present, present::DIFFS_IN_A_PACK);
    let line = |statement: &&Statement| {
        let line = pack::statement_line(task, statement, &present, 100);
        // The line of one that no longer stands names its kind already.
        if statement.retired.is_some() { line } else { format!("{} {line}", statement.kind) }
    };
    let lines = [format!("Recorded on Task {number}:")]
        .into_iter()
        .chain(touched.iter().map(line))
        .chain(notes);
    let statements =
        touched.iter().map(|statement| views::statement(task, statement, &present)).collect();
    Response {
        text: lines.collect::<Vec<_>>().join("\n"),
        data: Data::Stated(Stated { task: number, statements }),
    }
}
