//! The rules for each statement of one write.

use std::collections::BTreeSet;

use baton_core::failure::Failure;
use baton_core::ids::SessionId;
use baton_core::task::{
    Event, EvidenceNumber, SessionRef, Statement, StatementKind, StatementNumber, Task, takeover,
};
use baton_workspace::Workspace;

use crate::ops::evidence::passed;
use crate::requester::Requester;
use crate::writer::Writer;
use crate::{EvidenceRef, limits};

pub struct Batch<'a> {
    pub writer: &'a mut Writer,
    pub requester: &'a Requester,
    pub workspace: &'a Workspace,
    pub session: SessionId,
    /// The statements that were made, reaffirmed or retired.
    pub touched: Vec<StatementNumber>,
    pub notes: Vec<String>,
}

impl Batch<'_> {
    pub fn add_statement(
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
    pub fn start_checkpoint(&mut self, own_items: &[String]) {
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

    /// Adds an open item. The item for a Session left open exists at most once, and only while that
    /// Session is open.
    pub fn open_item(&mut self, text: String) {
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
                let existing = other.left_open_item.and_then(|item| task.statement(item));
                if let Some(item) = existing.filter(|item| item.retired.is_none()) {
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

    pub fn citations(&self, cited: &[EvidenceRef]) -> Result<Vec<EvidenceNumber>, Failure> {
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
        Ok(Vec::from_iter(numbers.collect::<Result<BTreeSet<_>, Failure>>()?))
    }

    /// Returns the statement, if it is not retired and the caller may retire it.
    pub fn require_retirable(&mut self, number: StatementNumber) -> Result<&Statement, Failure> {
        let task = &self.writer.task;
        let statement = live_statement(task, number)?;
        let author =
            statement.session.and_then(|author| task.sessions.find(SessionRef::Number(author)));
        let name = self.requester.agent(task).name;
        let own = author.is_some_and(|author| {
            author.id == self.session || (name.is_some() && author.agent.name == name)
        });
        if !own && matches!(statement.kind, StatementKind::Fact | StatementKind::Decision) {
            self.requester.refuse_sub_agent(
                task,
                &format!("overrule another agent's {} ({number})", statement.kind),
            )?;
        }
        self.touched.push(number);
        Ok(statement)
    }

    /// Retires `old` in favour of what `make` states: of the same kind, where there is one.
    pub fn superseding(
        &mut self,
        old: &[StatementNumber],
        make: impl FnOnce(&mut Self) -> Result<(), Failure>,
    ) -> Result<(), Failure> {
        let kinds = old
            .iter()
            .map(|number| Ok(self.require_retirable(*number)?.kind))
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

pub fn live_statement(task: &Task, number: StatementNumber) -> Result<&Statement, Failure> {
    let problem = match task.statement(number).map(|statement| (statement, &statement.retired)) {
        Some((statement, None)) => return Ok(statement),
        Some((_, Some(retired))) => format!("{number} is no longer current ({retired})"),
        None => format!("this Task has no statement {number}"),
    };
    Err(Failure::new(problem).hint("`memprove pack` lists those that stand; nothing was recorded"))
}
