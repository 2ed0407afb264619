//! The wording of each line of a Pack. Whatever somebody recorded goes through `quote`.

use jiff::Timestamp;

use super::fit::Detail;
use crate::ids::{CommitId, SessionId, TaskNumber};
use crate::task::proof::some_paths;
use crate::task::{
    CurrentContent, Evidence, EvidenceStatus, MissingWork, ProofWords, Session, SessionState,
    Statement, StatementKind, Task, quote, utc,
};
use crate::text::clip;

/// The most characters of a title or a reason.
const BRIEF: usize = 200;

fn brief(text: &str) -> String {
    quote(&clip(text, BRIEF))
}

pub(super) fn heading(task: &Task, number: TaskNumber) -> Vec<String> {
    let state = match (task.completed_on, &task.closed_because) {
        (Some(evidence), _) => format!("completed on {evidence}"),
        (_, Some(reason)) => format!("closed{}", brief(reason)),
        _ => task.state.to_string(),
    };
    let integrity = match task.broken {
        None => {
            "Ledger: ok. Quoted text is what somebody recorded; only a verified fact is proved."
                .into()
        }
        Some(at) => format!(
            "Ledger: tampered ({at}). Trust nothing below; `memprove ledger verify` checks every Task."
        ),
    };
    vec![format!("Pack of Task {number}{}({state})", brief(&task.title)), integrity]
}

pub(super) fn next_action(task: &Task) -> String {
    match task.next_action() {
        Some(next) => {
            format!(
                "Next action: {}\n",
                statement(task, next, &CurrentContent::default(), usize::MAX)
            )
        }
        None => "Next action: none recorded\n".into(),
    }
}

pub(super) fn session_count(task: &Task, ended_listed: usize) -> String {
    let all = task.sessions.all();
    let count = |state| all.iter().filter(|session| session.state() == state).count();
    let (open, abandoned) = (count(SessionState::Open), count(SessionState::Abandoned));
    let ended = all.len() - open;
    let parts = |counts: [(usize, &str); 2], separator| {
        let some = counts.into_iter().filter(|(count, _)| *count > 0);
        some.map(|(count, what)| format!("{count} {what}")).collect::<Vec<_>>().join(separator)
    };
    let states = parts([(open, "open"), (ended, "ended")], ", ");
    match parts([(abandoned, "abandoned"), (ended - ended_listed, "not listed")], " and ").as_str()
    {
        _ if all.is_empty() => "Sessions: 0".into(),
        "" => format!("Sessions: {} ({states})", all.len()),
        some => format!("Sessions: {} ({states}, of which {some})", all.len()),
    }
}

pub(super) fn missing_work(missing_work: &MissingWork, number: TaskNumber) -> String {
    match missing_work {
        MissingWork::Commit(commit) => format!(
            "Unless it was landed, the work described here is not in this clone, which lacks checkpoint \
             commit {}. With `sync.remote` set on both machines, `lk run --task {number}` and `lk land \
             --task {number}` fetch it.",
            short(commit)
        ),
        MissingWork::Content(evidence) => format!(
            "The work described here may not be in this clone, which does not know the content that \
             {evidence} ran on. Get that work through git before you do it again."
        ),
    }
}

pub(super) fn out_of_time(number: TaskNumber) -> String {
    format!(
        "The files could not all be read in time, as when a large one is new. So a fact below may be \
         unconfirmed only because it was not compared with them. `memprove pack --task {number}` waits for that."
    )
}

fn short(commit: &CommitId) -> String {
    commit.short().chars().filter(char::is_ascii_hexdigit).collect()
}

pub(super) fn session(task: &Task, session: &Session, own: Option<SessionId>) -> String {
    let dispatcher = session.agent.parent.map(|parent| match task.sessions.get(parent) {
        Some(dispatcher) => format!(", dispatched by {}", dispatcher.number),
        None => format!(", dispatched by unlisted Session {parent}"),
    });
    let agent = session.agent.described(&dispatcher.unwrap_or_default());
    let number = session.number;
    let Some(ending) = &session.ending else {
        let close = match own == Some(session.id) {
            true => "it is yours".into(),
            false => format!(
                "to take over: `memprove session end {} --abandoned --reason TEXT`",
                number.0
            ),
        };
        let (began, wrote) = (utc(session.began), utc(session.last_write));
        return format!(
            "{number}: not ended; began at {began}; last wrote to the ledger at {wrote}; {agent}; {close}"
        );
    };
    let how = if ending.abandoned { " as abandoned" } else { "" };
    let reason = ending.reason.iter().map(|reason| format!("; reason{}", brief(reason)));
    let note = session.note.iter().map(|note| format!("; its agent said{}", brief(note)));
    let said: String = reason.chain(note).collect();
    format!("{number}: ended{how} at {}; {agent}; ended by {}{said}", utc(ending.time), ending.by)
}

fn proof_words(task: &Task, current: &CurrentContent) -> Option<ProofWords> {
    task.proof_report(current).map(|proof| ProofWords::new(&proof, "present"))
}

pub(super) fn proof(task: &Task, current: &CurrentContent) -> Option<String> {
    let has_passed =
        || task.evidence.all().iter().any(|run| run.flaw.is_none() && task.is_check(run));
    if task.proof_report(current).is_some_and(|proof| !proof.current) && current.is_out_of_time {
        return Some("Proof: recorded, but not compared with the present content.".into());
    }
    if let Some(why) = task.check_failure_on(current) {
        return Some(format!("Proof: none. Its last check failed:{}", quote(&clip(&why, 300))));
    }
    match proof_words(task, current) {
        Some(words) => Some(format!("Proof: {}.", words.headline())),
        None if task.checked_by.is_some() && has_passed() => {
            Some("Proof: none. A pass of the check counts once its run has confirmed it.".into())
        }
        None => None,
    }
}

/// Lists the Task's goal, check, last commit and the details of its proof with their labels, the
/// most needed first.
pub(super) fn about(task: &Task, current: &CurrentContent) -> Vec<(String, String)> {
    let goal = task.goal.iter().filter(|goal| **goal != task.title);
    let goal = goal.map(|goal| ("Goal".into(), goal.clone()));
    let check = task.check.iter().map(|check| ("Its check".into(), check.clone()));
    let commit = task.commit.iter().map(|(commit, subject)| {
        (format!("Latest checkpoint commit {}", short(commit)), subject.clone())
    });
    let proof = proof_words(task, current).into_iter().flat_map(|words| {
        words.details.into_iter().chain(words.patch.map(|patch| ("diff of the tests", patch)))
    });
    let proof = proof.map(|(label, text)| (format!("Its proof, {label}"), text));
    goal.chain(check).chain(commit).chain(proof).collect()
}

pub(super) fn labelled((label, text): &(String, String), detail: Detail) -> String {
    // A goal is worth more room than a statement.
    format!("{label}{}", quote(&clip(text, detail.limit().saturating_mul(5))))
}

pub(super) fn guidance((time, text): &&(Timestamp, String), detail: Detail) -> String {
    format!("At {}{}", utc(*time), quote(&clip(text, detail.limit().saturating_mul(2))))
}

pub(super) fn evidence(task: &Task, evidence: &Evidence, current: &CurrentContent) -> String {
    let content = match current.content_for(evidence) {
        _ if task.broken.is_some() => "tampered",
        Some(content) if evidence.ran_on(content) => "on the present content",
        Some(_) => "on earlier content",
        None => "on content that could not be compared",
    };
    format!("{evidence}{content}: {}", evidence.result())
}

/// One statement with its verdict, and at most `limit` characters of its text.
pub fn statement(
    task: &Task,
    statement: &Statement,
    current: &CurrentContent,
    limit: usize,
) -> String {
    let status = task.status(statement, current);
    let label = match &statement.retired {
        Some(retired) if task.broken.is_none() => format!("{}, {retired}", statement.kind),
        _ => status.verdict().to_string(),
    };
    let mut line =
        format!("{} [{label}]{}", statement.number, quote(&clip(&statement.text, limit)));
    if let Some(rationale) = &statement.rationale {
        line += &format!("because{}", quote(&clip(rationale, limit)));
    }
    if let Some(session) = statement.session {
        line += &format!("from {session}");
    }
    if statement.kind == StatementKind::Fact && statement.retired.is_none() {
        line.extend(task.cited(statement).map(|cited| format!("; {cited}{}", cited.result())));
        line.extend(remedy(task, statement, status, current).map(|remedy| format!("; {remedy}")));
    }
    line
}

/// Why a fact is not verified, and what would make it so.
fn remedy(
    task: &Task,
    fact: &Statement,
    status: EvidenceStatus,
    current: &CurrentContent,
) -> Option<String> {
    let reaffirm = format!("`memprove checkpoint create --reaffirm {}`", fact.number.0);
    let again = |evidence: &Evidence| match task.renewal(evidence, current) {
        Some(run) => format!("{} passed on the present content, so {reaffirm}", run.number),
        None => format!("run it again with `memprove run`, then {reaffirm}"),
    };
    match status {
        EvidenceStatus::Stale(number) => {
            let evidence = task.evidence.get(number)?;
            let changed = match current.changed_since(evidence) {
                Some(paths) => format!("changed since {number}:{}", some_paths(paths)),
                None => format!("files changed since {number}"),
            };
            Some(format!("{changed}; {}", again(evidence)))
        }
        EvidenceStatus::Overruled(number) => Some(format!(
            "overruled by {number}, which failed on the same content; {}",
            again(task.evidence.get(number)?)
        )),
        EvidenceStatus::Unknown => Some("the present content could not be read".into()),
        EvidenceStatus::Verified | EvidenceStatus::Unproven | EvidenceStatus::Tampered => None,
    }
}
