//! One file for each group of operations, and the one way in.

mod begin;
mod checkpoint;
mod end;
mod evidence;
mod export_file;
mod ledger;
mod lifecycle;
mod read;
mod transfer;

use baton_core::failure::Failure;
use baton_core::task::{Agent, Client};
use baton_ledger::TaskStore;
use baton_workspace::Workspace;

pub(crate) use end::end_with_children;
pub use export_file::read_export;

use crate::requester::Requester;
use crate::service::TaskService;
use crate::{CallingRun, Data, Host, Operation, Request, Response, limits};

/// Carries out one request. Inside a run, the caller's Session and Task are the run's.
pub fn serve(
    store: &mut dyn TaskStore,
    workspace: &Workspace,
    host: &Host,
    calling_run: Option<&CallingRun>,
    request: Request,
) -> Result<Response, Failure> {
    let Request { mut caller, task: named, operation } = request;
    if let Some(run) = calling_run {
        caller.client = run.session.map(Client::of_run).unwrap_or_default();
        caller.given = Agent::default();
    }
    for name in [&mut caller.declared_name, &mut caller.given.name].into_iter().flatten() {
        *name = limits::within("the agent's name", name, limits::NAME)?;
    }
    let mut service = TaskService {
        store,
        workspace,
        host,
        requester: Requester { caller, run: calling_run.copied() },
        named,
    };
    match operation {
        Operation::Begin(begin) => service.begin(&begin),
        Operation::PrepareEvidence => service.prepare_evidence(),
        Operation::KnownHashes { scope } => {
            let data = Data::KnownHashes(workspace.known_hashes(&scope)?);
            Ok(Response { text: String::new(), data })
        }
        Operation::RecordEvidence(observed) => service.record_evidence(&observed),
        Operation::ShowEvidence(which) => service.show_evidence(which),
        Operation::Checkpoint(checkpoint) => service.checkpoint(&checkpoint),
        Operation::Decide(decision) => service.decide(&decision),
        Operation::End { session, abandoned, reason } => {
            service.end(session, abandoned, reason.as_deref())
        }
        Operation::Complete => service.complete(),
        Operation::Close { reason } => service.close(&reason),
        Operation::Reopen => service.reopen(),
        Operation::Pack(query) => service.pack(&query),
        Operation::Context => service.context(),
        Operation::List => service.list(),
        Operation::Verify => service.verify(),
        Operation::Export => service.export(),
        Operation::Import { export } => service.import(&export),
        // The keeper injects the Pack and ends the Session, whatever hooks the project has.
        Operation::ClientStarted { .. } | Operation::ClientLeft { .. } if calling_run.is_some() => {
            Ok(text_response(String::new()))
        }
        Operation::ClientStarted { limit } => service.briefing(limit).map(text_response),
        Operation::ClientLeft { quit } => {
            service.client_left(quit).map(|()| text_response(String::new()))
        }
    }
}

fn text_response(text: String) -> Response {
    Response { text, data: Data::None }
}
