//! What a checkpoint commit says.

use super::{Change, End, Ending, Holder, Run, State};
use crate::text;

/// The message of the checkpoint commit that `change` makes.
pub fn commit_message(run: &Run, change: &Change) -> String {
    let id = run.spec.id;
    let (subject, body) = match (run.holder(), change) {
        (_, Change::HandBack { summary: Some(summary) }) => {
            let subject = text::gist(summary, 200);
            let body = (subject != summary.trim()).then(|| text::visible(summary.trim()));
            (format!("loopkeep: human take-over: {subject}"), body)
        }
        (Holder::Person, _) if run.work.takeover.is_some() => {
            ("loopkeep: human take-over".into(), None)
        }
        (Holder::Person, _) => (format!("loopkeep: checkpoint, work after {id} ended"), None),
        (Holder::Agent, _) => {
            let occasion = match change {
                // Whether it completes depends on this commit.
                Change::End(End { state: Ending::Completed, .. }) => "after its work".into(),
                Change::End(end) => State::from(end.state).to_string(),
                Change::Pause { .. } => "paused".into(),
                Change::Update(_) => "before an update".into(),
                Change::Check => "before its check".into(),
                Change::Restart { .. } => "before a restart".into(),
                Change::TakeOver => "before a take-over".into(),
                Change::HandBack { .. } | Change::Save => "closed".into(),
            };
            let prompt = text::gist(&run.spec.prompt, 500).into();
            (format!("loopkeep: checkpoint, {id} {occasion}"), Some(prompt))
        }
    };
    let body = body.map(|body| format!("{body}\n\n")).unwrap_or_default();
    format!("{subject}\n\n{body}Baton-Run: {id}\n")
}
