//! One file for each group of operations, and the one way in.

mod begin;
mod checkpoint;
mod end;
mod evidence;
mod ledger;
mod lifecycle;
mod read;
mod transfer;

use baton_core::failure::Failure;
use baton_core::task::{Agent, Client};
use baton_ledger::TaskStore;
use baton_workspace::Workspace;

pub(crate) use end::end_with_children;

use crate::asker::Asker;
use crate::service::TaskService;
use crate::{Data, Operation, Request, Response, Supervised, limits};

/// Carries out one request. Inside a run, the caller's Session and Task are the run's.
pub fn serve(
    store: &mut dyn TaskStore,
    workspace: &Workspace,
    supervised: Option<&Supervised>,
    request: Request,
) -> Result<Response, Failure> {
    let Request { mut caller, task: named, operation } = request;
    if let Some(run) = supervised {
        caller.client = run.session.map(Client::of_run).unwrap_or_default();
        caller.given = Agent::default();
    }
    for name in [&mut caller.declared_name, &mut caller.given.name].into_iter().flatten() {
        *name = limits::within("the agent's name", name, limits::NAME)?;
    }
    let mut desk =
        TaskService { store, workspace, asker: Asker { caller, run: supervised.copied() }, named };
    match operation {
        Operation::Begin(begin) => desk.begin(&begin),
        Operation::PrepareEvidence => desk.prepare_evidence(),
        Operation::RecordEvidence(observed) => desk.record_evidence(&observed),
        Operation::ShowEvidence(which) => desk.show_evidence(which),
        Operation::Checkpoint(checkpoint) => desk.checkpoint(&checkpoint),
        Operation::Decide(decision) => desk.decide(&decision),
        Operation::End { session, abandoned, reason } => {
            desk.end(session, abandoned, reason.as_deref())
        }
        Operation::Complete => desk.complete(),
        Operation::Close { reason } => desk.close(&reason),
        Operation::Reopen => desk.reopen(),
        Operation::Pack(query) => desk.pack(&query),
        Operation::Context => desk.context(),
        Operation::List => desk.list(),
        Operation::Verify => desk.verify(),
        Operation::Export => desk.export(),
        Operation::Import { export } => desk.import(&export),
        // The keeper injects the Pack and ends the Session, whatever hooks the project has.
        Operation::ClientStarted { .. } | Operation::ClientLeft { .. } if supervised.is_some() => {
            Ok(words(String::new()))
        }
        Operation::ClientStarted { limit } => desk.briefing(limit).map(words),
        Operation::ClientLeft { quit } => desk.client_left(quit).map(|()| words(String::new())),
    }
}

fn words(text: String) -> Response {
    Response { text, data: Data::None }
}
