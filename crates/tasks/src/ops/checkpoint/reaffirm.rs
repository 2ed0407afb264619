//! Renewing facts that went stale.

use baton_core::failure::Failure;
use baton_core::task::{
    CurrentContent, Event, EvidenceNumber, EvidenceStatus, Statement, StatementKind, Task,
};

use super::batch::{Batch, live_statement};
use crate::{Checkpoint, current};

impl Batch<'_> {
    /// Rebinds facts to Evidence that is verified on the current content.
    pub(super) fn reaffirm(&mut self, checkpoint: &Checkpoint) -> Result<(), Failure> {
        if checkpoint.reaffirm.is_empty() && !checkpoint.reaffirm_all {
            return Ok(());
        }
        let task = &self.writer.task;
        let chosen = match &checkpoint.reaffirm_on[..] {
            [] => Vec::new(),
            cited => self.citations(cited)?,
        };
        let cited = task.live().flat_map(|statement| task.cited(statement));
        let current = current::contents(
            self.workspace,
            task,
            cited.chain(chosen.iter().filter_map(|n| task.evidence.get(*n))),
        );
        let mut renewed = Vec::new();
        for number in checkpoint.reaffirm.iter().copied() {
            let evidence = if chosen.is_empty() {
                renewals(&self.writer.task, live_statement(&self.writer.task, number)?, &current)?
            } else {
                let fact = self.require_retirable(number)?.clone();
                require_verified(&self.writer.task, &fact, &chosen, &current)?
            };
            renewed.push((number, evidence));
        }
        let task = &self.writer.task;
        let unverified = task.live().filter(|fact| {
            checkpoint.reaffirm_all
                && fact.kind == StatementKind::Fact
                && !checkpoint.reaffirm.contains(&fact.number)
                && task.status(fact, &current) != EvidenceStatus::Verified
        });
        for fact in unverified {
            match renewals(task, fact, &current) {
                Ok(evidence) => renewed.push((fact.number, evidence)),
                Err(refusal) => self.notes.push(format!("Not reaffirmed: {}.", refusal.message)),
            }
        }
        for (statement, evidence) in renewed {
            self.writer.emit(Event::Reaffirmed { session: self.session, statement, evidence });
            self.touched.push(statement);
        }
        Ok(())
    }
}

fn is_fact(statement: &Statement) -> Result<(), Failure> {
    if statement.kind == StatementKind::Fact {
        return Ok(());
    }
    Err(Failure::new(format!("{} is not a fact, so it has no Evidence to renew", statement.number))
        .hint(format!(
            "it applies until `--supersedes {0}` or `--withdraw {0}`",
            statement.number.0
        )))
}

/// Finds a verified run of each command that a fact cites.
fn renewals(
    task: &Task,
    fact: &Statement,
    current: &CurrentContent,
) -> Result<Vec<EvidenceNumber>, Failure> {
    is_fact(fact)?;
    let renew = |cited| {
        task.renewal(cited, current).map(|run| run.number).ok_or_else(|| {
            Failure::new(format!(
                "{} cites {cited}which has not passed on the present content",
                fact.number
            ))
            .hint("run that command again with `memprove run`, then reaffirm")
        })
    };
    task.cited(fact).map(renew).collect()
}

fn require_verified(
    task: &Task,
    fact: &Statement,
    chosen: &[EvidenceNumber],
    current: &CurrentContent,
) -> Result<Vec<EvidenceNumber>, Failure> {
    is_fact(fact)?;
    let mut runs = chosen.iter().filter_map(|number| task.evidence.get(*number));
    match runs.find(|run| task.evidence_status(run, current) != EvidenceStatus::Verified) {
        None => Ok(chosen.to_vec()),
        Some(run) => Err(Failure::new(format!("{run}is not verified on the present content"))
            .hint(
                "run that command again with `memprove run`, then reaffirm with `--evidence last`",
            )),
    }
}
