//! The message of a run's checkpoint commit.

use super::commits::{CommitKind, SUBJECT_PREFIX, TAKE_OVER};
use super::{Change, End, Ending, Holder, Phase, Run, State};
use crate::evidence::Secrets;
use crate::ids::RunId;
use crate::text;

/// The message of the checkpoint commit that `change` makes.
pub fn commit_message(run: &Run, change: &Change, secrets: &Secrets) -> String {
    let id = run.spec.id;
    let (kind, subject, body) = match (run.holder(), change) {
        (_, Change::HandBack { summary: Some(summary) }) => {
            let summary = secrets.mask_prose(summary);
            let subject = text::gist(&summary, 200);
            let body =
                (subject != summary.trim()).then(|| text::visible(summary.trim()).into_owned());
            (CommitKind::TakeOver, format!("{TAKE_OVER}: {subject}"), body)
        }
        (Holder::Person, _) if run.work.takeover.is_some() => {
            (CommitKind::TakeOver, TAKE_OVER.into(), None)
        }
        (Holder::Person, _) => {
            (CommitKind::Checkpoint, format!("checkpoint, work after {id} ended"), None)
        }
        (Holder::Agent, _) => {
            let occasion = match change {
                // Whether it completes depends on this commit.
                Change::End(End { state: Ending::Completed, .. }) => "after its work".into(),
                Change::End(end) => State::from(end.state).to_string(),
                Change::Pause { .. } => "paused".into(),
                Change::Update(_) => "before an update".into(),
                Change::Check | Change::CheckNow => "before its check".into(),
                Change::Restart { .. } => "before a restart".into(),
                Change::Switch(switch) => {
                    format!("before a switch from {} to {}", run.engine, switch.engine)
                }
                Change::TakeOver => "before a take-over".into(),
                Change::Save if run.status.phase == Phase::Live => "after its turn".into(),
                Change::HandBack { .. } | Change::Save => "closed".into(),
            };
            let prompt = text::gist(&secrets.mask_prose(&run.spec.prompt), 500);
            (CommitKind::Checkpoint, format!("checkpoint, {id} {occasion}"), Some(prompt))
        }
    };
    message(id, kind, &subject, body)
}

/// The message of the commit that holds what the person changed in their turn, or in a stopped run.
pub fn persons_commit_message(id: RunId) -> String {
    message(id, CommitKind::Checkpoint, &format!("checkpoint, edits by hand in {id}"), None)
}

fn message(id: RunId, kind: CommitKind, subject: &str, body: Option<String>) -> String {
    let body = body.map(|body| format!("{body}\n\n")).unwrap_or_default();
    format!("{SUBJECT_PREFIX}{subject}\n\n{body}Baton-Run: {id}\n{}\n", kind.trailer())
}
