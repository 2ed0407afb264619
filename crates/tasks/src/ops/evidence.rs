//! Recording what `memprove run` saw, and showing it again.

use baton_core::evidence::TestFormat;
use baton_core::failure::Failure;
use baton_core::ids::SessionId;
use baton_core::task::{Event, Evidence, Flaw, Observation, SessionRef, Task, quote, utc};
use baton_core::text;

use crate::response::{EvidenceView, Recorded};
use crate::service::{LoadedTask, TaskService};
use crate::{Data, EvidenceRef, Response, limits, require};

impl TaskService<'_> {
    pub(super) fn prepare_evidence(&mut self) -> Result<Response, Failure> {
        let LoadedTask { row, task } = self.find()?;
        // A real write, so that a read-only ledger shows now, and a long command starts a full
        // 15 minutes from looking gone.
        let session = self.write(row.stream, task, |writer, requester| {
            let session = requester.session_for_recording(writer, row.number)?;
            writer.emit(Event::Heartbeat { session });
            Ok(SessionRef::Id(session))
        })?;
        Ok(Response {
            text: String::new(),
            data: Data::Prepared {
                task: row.number,
                session,
                top: self.workspace.top().to_owned(),
            },
        })
    }

    pub(super) fn record_evidence(&mut self, observed: &Observation) -> Result<Response, Failure> {
        let size = serde_json::to_string(observed).map_or(usize::MAX, |json| json.len());
        if observed.invocation.command.is_empty() || size > limits::INPUT_BYTES {
            return Err(Failure::new("Evidence needs a command, and at most 1 MiB in all")
                .hint("put a long command in a script, and `memprove run` that"));
        }
        let LoadedTask { row, task } = self.find()?;
        if !self.workspace.project().is_git() {
            // Keeps the file list that will name what changed. The verdict does not need it.
            let _ = self.workspace.snapshot(&observed.invocation.scope);
        }
        self.write(row.stream, task, |writer, requester| {
            let session = requester.session_for_recording(writer, row.number)?;
            writer.emit(Event::EvidenceRecorded { session, observed: observed.clone() });
            let evidence = resolve(&writer.task, Some(session), EvidenceRef::Last)?;
            let mut advice = match &evidence.flaw {
                None => format!(
                    "Cite it with `memprove checkpoint create --fact TEXT --evidence {}`.",
                    evidence.number
                ),
                Some(flaw) => format!("A fact cannot cite it: {}.", remedy(flaw)),
            };
            if evidence.tests.as_ref().is_some_and(|tests| tests.format == TestFormat::GoPackages) {
                advice += " Without `-v` or `-json`, `go test` does not show skipped tests.";
            }
            let data = Recorded {
                task: row.number,
                evidence: evidence.number.to_string(),
                passed: evidence.flaw.is_none(),
                tests: evidence.tests.clone(),
            };
            let text = format!("Recorded Evidence {evidence}{}. {advice}", evidence.result());
            Ok(Response { text, data: Data::Recorded(data) })
        })
    }

    pub(super) fn show_evidence(&mut self, which: EvidenceRef) -> Result<Response, Failure> {
        let LoadedTask { row, task } = self.find_or_last()?;
        require::intact(&task, row.number)?;
        let evidence = resolve(&task, self.requester.session(&task).map(|own| own.id), which)?;
        // The fold keeps no output, so the event is read again.
        let (mut seen, mut stored) = (0, None);
        self.store.read_task(row.stream, &mut |record| {
            if stored.is_none()
                && let Ok(mut event @ Event::EvidenceRecorded { .. }) =
                    serde_json::from_str(record.body)
            {
                seen += 1;
                if seen == evidence.number.0 {
                    event.mask(&mut task.secrets.clone());
                    let Event::EvidenceRecorded { observed, .. } = event else { return };
                    stored = Some((record.time, observed));
                }
            }
        })?;
        let (recorded_at, observed) = stored.ok_or_else(|| {
            Failure::new("the Task changed while it was read")
                .hint("`memprove ledger verify` checks it")
        })?;
        let output =
            observed.outcome.tail.lines().map(|line| format!("\n| {}", text::visible(line)));
        let text = format!(
            "{evidence}at {}: {}\nThe end of its output:{}",
            utc(recorded_at),
            evidence.result(),
            output.collect::<String>()
        );
        let (number, flaw) = (evidence.number, evidence.flaw.as_ref().map(Flaw::to_string));
        let view = EvidenceView { task: row.number, number, recorded_at, flaw, observed };
        Ok(Response { text, data: Data::Evidence(Box::new(view)) })
    }
}

pub(super) fn resolve(
    task: &Task,
    session: Option<SessionId>,
    which: EvidenceRef,
) -> Result<&Evidence, Failure> {
    let (found, missing) = match which {
        EvidenceRef::Number(number) => {
            (task.evidence.get(number), format!("this Task has no Evidence {number}"))
        }
        EvidenceRef::Last => (
            task.evidence.all().iter().rfind(|evidence| Some(evidence.session) == session),
            "your Session has recorded no Evidence yet".into(),
        ),
    };
    found.ok_or_else(|| {
        Failure::new(missing)
            .hint("`memprove run -- COMMAND`, in the shell, makes Evidence and prints its label")
    })
}

/// The Evidence, if a fact may cite it.
pub(super) fn passed(
    task: &Task,
    session: SessionId,
    which: EvidenceRef,
) -> Result<&Evidence, Failure> {
    let evidence = resolve(task, Some(session), which)?;
    let Some(flaw) = &evidence.flaw else { return Ok(evidence) };
    let command = quote(&text::clip(&evidence.invocation.line(), 200));
    Err(Failure::new(format!(
        "a fact needs passed Evidence, and {}{command}is not: {flaw}",
        evidence.number
    ))
    .hint(format!("{}; or record what you know with `--open TEXT`", remedy(flaw))))
}

fn remedy(flaw: &Flaw) -> &'static str {
    match flaw {
        Flaw::Exit(_) | Flaw::FailedTests => "fix the cause, then `memprove run` it again",
        Flaw::NoTests | Flaw::AllSkipped => "`memprove run` a command that runs at least one test",
        Flaw::Edited(_) => {
            "`memprove run` it again while nothing edits the files, and have git ignore those that it rewrites each time"
        }
    }
}
