//! A pull request's title, Baton's part of its description, and the messages of its commits.

use baton_core::ids::CommitId;
use baton_core::run::{
    AgentAnswer, CommitCheck, CommitKind, Event, Holder, Mode, ProofLevel, ProofReport,
    PullRequestOptions, PullRequestTarget, Run, State,
};
use baton_core::text;

use super::super::description::{Page, failure_lines, proof_lines};
use super::super::markdown::{code, inert, plain, quoted};
use super::super::messages::{heading, subject};
use super::super::proof::LandedCheck;
use super::super::task::TaskReport;
use super::super::work::Work;
use super::state::Connected;
use super::trouble::Attempt;
use crate::CheckStatus;

/// In characters. GitHub takes 256 for a title, and 65,536 for a description.
const TITLE_LIMIT: usize = 200;
const SUMMARY_LIMIT: usize = 8_000;
const PART_LIMIT: usize = 40_000;
const COMMIT_BODY_LIMIT: usize = 2_000;

/// What is known of the content of one commit of a pull request.
pub(super) struct Judged {
    pub proof: Option<ProofReport>,
    /// The description's lines about that.
    lines: Vec<String>,
    task: Option<TaskReport>,
}

impl Judged {
    pub fn is_confirmed(&self) -> bool {
        self.proof
            .as_ref()
            .is_some_and(|proof| proof.current && proof.level == ProofLevel::Confirmed)
    }
}

/// The agent's answers up to the first round, which are about the change as a whole.
fn answers(run: &Run) -> impl DoubleEndedIterator<Item = &AgentAnswer> {
    let all = run.dialogue.earlier.iter().chain([&run.dialogue.latest]);
    all.filter(|answer| !answer.is_for_round && answer.text().is_some())
}

pub(super) fn title(run: &Run, work: &Work, options: &PullRequestOptions) -> String {
    if let Some(title) = &options.title {
        return text::gist(title, TITLE_LIMIT);
    }
    let given = answers(run).rev().find_map(|answer| answer.title.as_deref());
    let headed = answers(run).find_map(|answer| first_line_as_title(answer.text()?));
    let own = given
        .or(headed)
        .map_or_else(|| heading(work, None).0, |title| text::gist(title, TITLE_LIMIT));
    inert(&format!("{}{own}", options.title_prefix.as_deref().unwrap_or_default()))
}

/// An agent may put the title that it was asked for at the top of its answer.
fn first_line_as_title(answer: &str) -> Option<&str> {
    let (first, rest) = answer.trim().split_once('\n')?;
    let labelled = first.trim_start_matches(['#', '*', ' ']).strip_prefix("Title:");
    let title = labelled.unwrap_or(first).trim_matches(['#', '*', ' ', '\r']);
    let stands_alone =
        labelled.is_some() || rest.starts_with(['\n', '\r']) && !title.ends_with(['.', ':', '!']);
    (stands_alone && title.contains(' ') && title.chars().count() <= 72).then_some(title)
}

/// The message of the branch's first commit, or of its `nth`, counted from 1.
pub(super) fn commit_message(run: &Run, title: &str, is_given: bool, nth: usize) -> String {
    let answer = if nth == 1 { answers(run).next() } else { Some(&run.dialogue.latest) };
    let subject = match answer.and_then(|answer| answer.title.as_deref()) {
        _ if nth == 1 || is_given => title.to_owned(),
        Some(own) if inert(own) != title => inert(&subject(own)),
        // It passes a `commit-msg` hook that the first one passed.
        _ => format!("{title} ({nth})"),
    };
    let body = answer.and_then(AgentAnswer::text).unwrap_or_default().trim().replace("\r\n", "\n");
    let body = body.strip_prefix(&format!("{subject}\n")).unwrap_or(&body);
    // The agent's words must not pass for one of Baton's trailers.
    let body = inert(&text::visible(&text::clip(body, COMMIT_BODY_LIMIT)))
        .replace("\nBaton-", "\n Baton-");
    format!("{subject}\n\n{}", if body.starts_with("Baton-") { format!(" {body}") } else { body })
}

impl Connected<'_> {
    /// Judges `commit`. `left_out` is how many of the person's commits it lacks.
    pub fn judge(&self, work: &Work, commit: &CommitId, left_out: usize) -> Attempt<Judged> {
        let run = &self.run;
        let read = |task| self.runs.open_task(task, &self.here)?.read(commit);
        let mut task = work.task.as_ref().map(read).transpose()?;
        let again = run.commit_check(&self.here.tree_of(commit)?);
        let passed_again = again.is_some_and(|again| again.failure.is_none());
        let check = LandedCheck::read(work, task.as_ref(), &self.here.as_of(commit), passed_again);
        task.iter_mut().for_each(|task| check.limit_verdicts(task));
        let mut lines = failure_lines(check.refutation.as_deref(), check.failure.as_deref());
        if run.state() != State::Completed {
            lines.insert(0, format!("**The run ended as {}, not completed.**\n", run.state()));
        }
        let Some(goal) = &run.goal else {
            lines
                .push("**No proof:** the run had no check, so Baton has confirmed nothing.".into());
            return Ok(Judged { proof: None, lines, task });
        };
        lines.push(format!("- check: {}", code(&goal.command)));
        if check.proof.is_some() && (!check.is_proved() || again.is_some()) {
            lines.insert(0, difference(run, again, left_out));
            // The Task's own Evidence of the check is about other files.
            task.iter_mut().for_each(|task| _ = task.proof.take_if(|_| again.is_some()));
        }
        match &check.proof {
            Some(proof) => lines.extend(proof_lines(proof, "pushed")),
            None => lines.push("- no proof: the check has not passed".into()),
        }
        Ok(Judged { proof: check.proof, lines, task })
    }

    /// Baton's part of the description.
    pub fn describe(
        &self,
        work: &Work,
        judged: &Judged,
        target: &PullRequestTarget,
    ) -> Attempt<String> {
        let closes = work.issue().map(|issue| match issue.repo.is_same(&target.repo) {
            true => format!("Closes #{}\n", issue.number),
            false => format!("Closes {}#{}\n", issue.repo, issue.number),
        });
        let mut page = Page::new(closes.unwrap_or_default(), "###");
        let said: Vec<_> = answers(&self.run).filter_map(AgentAnswer::text).collect();
        let summary = |said: &&str| quoted(&text::clip(said, SUMMARY_LIMIT)) + "\n";
        let (first, later) = said.split_first().unzip();
        page.section("The agent's summary", first.map(summary));
        page.section("After the latest follow-up", later.and_then(<[_]>::last).map(summary));
        let goal = || quoted(&text::clip(&self.run.spec.prompt, SUMMARY_LIMIT));
        page.section("Goal", (said.is_empty() && work.issue().is_none()).then(goal));
        page.section("Proof, as Baton saw it", judged.lines.clone());
        page.task(judged.task.as_ref());
        page.section(
            "Who held the work",
            self.holders(work)?.iter().map(|who| format!("1. {who}")),
        );
        Ok(text::clip(&page.text, PART_LIMIT).into_owned())
    }

    /// Everybody who had the work, in order, as this machine's runs have recorded it.
    fn holders(&self, work: &Work) -> Attempt<Vec<String>> {
        let mut holders = Vec::new();
        for run in work.runs.iter().rev().filter(|run| run.spec.id <= self.id()) {
            let start = run.spec.worktree.as_ref().map(|worktree| &worktree.base);
            if let Some(start) = start
                && self.here.has_commit(start)?
                && self.here.commit_kind(start)? == Some(CommitKind::HandOver)
            {
                holders.push("A person, who handed over uncommitted work".into());
            }
            self.runs.replay(run.spec.id, |logged, _| {
                holders.extend(holder(logged.event, logged.run))
            })?;
        }
        if self.run.work.last_commit.as_ref() != Some(&work.commit) {
            holders.push("A person, who committed on the run's branch after it had ended".into());
        }
        holders.dedup();
        Ok(holders)
    }
}

/// Says why what is pushed is not what the run's proof is of, and how the check went on it `again`.
fn difference(run: &Run, again: Option<&CommitCheck>, left_out: usize) -> String {
    let why = match left_out {
        _ if !CheckStatus::read(run).is_proved() => {
            "the run's files have changed since its check passed".into()
        }
        0 => "the base has moved since the run started from it".into(),
        count => {
            format!("the run had {} that this leaves out", text::count(count, "unrelated commit"))
        }
    };
    match again.map(|again| &again.failure) {
        None => format!("**What is pushed has not been checked,** as {why}.\n"),
        Some(None) => format!(
            "As {why}, the check was run again on a fresh copy of exactly what is pushed, and passed.\n"
        ),
        Some(Some(failure)) => format!(
            "**The check fails on what is pushed:** {}. That differs from what passed, as {why}.\n",
            plain(failure)
        ),
    }
}

/// Who gets the work with this event, or has just had it.
fn holder(event: &Event, run: &Run) -> Option<String> {
    Some(match event {
        Event::AgentSaid { .. } | Event::ToolCalled { .. } if run.holder() == Holder::Agent => {
            let model = run.model.model.as_deref().map(|model| format!(", {}", plain(model)));
            let watched = if run.spec.mode == Mode::Attended {
                ", with a person at the keyboard"
            } else {
                ""
            };
            format!(
                "An agent ({}{}) in {}{watched}",
                run.engine,
                model.unwrap_or_default(),
                plain(&run.spec.id.to_string())
            )
        }
        Event::TakeoverEnded { files, .. } => {
            format!("A person, who took over and changed {}", text::count(files.len(), "file"))
        }
        Event::Updated(merged) if merged.update.others.is_some() => {
            "Others, who pushed to this branch".into()
        }
        _ => return None,
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_line_that_stands_alone_is_a_title() {
        for (answer, expected) in [
            ("# Parse ISO dates\n\nThey were dropped.", Some("Parse ISO dates")),
            ("**Title:** Parse dates\nSummary: more", Some("Parse dates")),
            ("## Summary\n\nIt parses.", None),
            ("All of it is done.\n\nIt parses.", None),
            ("Here is what changed:\n\n- a", None),
            ("Parse dates", None),
        ] {
            assert_eq!(first_line_as_title(answer), expected, "{answer}");
        }
    }
}
