//! A Task's parts as `--json` shows them.

use baton_core::task::{
    CurrentContent, EndedBy, Evidence, EvidenceStatus, Session, Statement, Summary, Task,
};
use baton_ledger::TaskRow;

use crate::response::{Citation, SessionView, StatementView, TaskView};

pub fn task(row: &TaskRow, summary: &Summary) -> TaskView {
    TaskView {
        task: row.number,
        id: row.stream,
        title: summary.title.clone(),
        state: summary.state,
        check_failed: summary.check_failed,
        open_sessions: summary.open_sessions(),
        updated_at: row.updated,
    }
}

pub fn session(session: &Session) -> SessionView {
    let ending = session.ending.as_ref();
    let ended_by = ending.map(|ending| {
        let name = match &ending.by {
            EndedBy::Itself | EndedBy::Client => session.agent.name.clone(),
            EndedBy::Agent { agent, .. } => agent.name.clone(),
            EndedBy::Keeper => None,
        };
        name.unwrap_or_else(|| ending.by.to_string())
    });
    SessionView {
        number: session.number,
        id: session.id,
        agent: session.agent.name.clone(),
        role: session.agent.role,
        parent: session.agent.parent,
        state: session.state(),
        began_at: session.began,
        last_write_at: session.last_write,
        ended_at: ending.map(|ending| ending.time),
        ended_by,
        reason: ending.and_then(|ending| ending.reason.clone()),
    }
}

pub fn statement(task: &Task, statement: &Statement, current: &CurrentContent) -> StatementView {
    let status = task.status(statement, current);
    let stale = match status {
        EvidenceStatus::Stale(number) => task.evidence.get(number),
        _ => None,
    };
    let citation = |evidence: &Evidence| Citation {
        label: evidence.number.to_string(),
        command: evidence.invocation.line(),
        scope: evidence.invocation.scope.clone(),
        tests: evidence.tests.clone(),
    };
    StatementView {
        number: statement.number,
        kind: statement.kind,
        text: statement.text.clone(),
        verdict: status.verdict(),
        session: statement.session,
        rationale: statement.rationale.clone(),
        evidence: task.cited(statement).map(citation).collect(),
        changed: stale.and_then(|evidence| current.changed_since(evidence)).map(<[_]>::to_vec),
        passed_again: task.has_passed_again(statement, current),
        overruled_by: match status {
            EvidenceStatus::Overruled(later) => Some(later),
            _ => None,
        },
        retired: statement.retired.clone(),
    }
}
