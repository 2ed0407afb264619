//! Baton's part of a pull request's description: the summary, the proof, and who held the work.

use baton_core::ids::CommitId;
use baton_core::run::{
    AgentAnswer, CommitCheck, CommitKind, Event, Holder, Mode, ProofLevel, ProofReport,
    PullRequestTarget, Run, State, notes,
};
use baton_core::task::Verdict;
use baton_core::text;
use baton_tasks::run_bridge::Proof;

use super::super::description::{Page, failure_lines, proof_lines};
use super::super::markdown::{code, plain, quoted};
use super::super::proof::LandedCheck;
use super::super::request::passed_words;
use super::super::task::TaskReport;
use super::super::work::Work;
use super::error::Attempt;
use super::state::Connected;
use super::title::answers;
use crate::CheckStatus;

/// In characters. GitHub takes 65,536 for a description.
const SUMMARY_LIMIT: usize = 8_000;
const PART_LIMIT: usize = 40_000;
const FILES_NAMED: usize = 20;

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
        let others = !self.is_own_commit(commit);
        let mut lines = failure_lines(check.refutation.as_deref(), check.failure.as_deref());
        if run.state() != State::Completed {
            lines.insert(0, format!("**The run ended as {}, not completed.**\n", run.state()));
        }
        let Some(goal) = &run.goal else {
            lines
                .push("**No proof:** the run had no check, so Baton has confirmed nothing.".into());
            return Ok(Judged { proof: None, lines, task });
        };
        lines.push(format!("- pushed commit: {commit}; nothing here is about a later one"));
        lines.push(format!("- check: {}", code(&goal.command)));
        if check.proof.is_some() && (!check.is_proved() || again.is_some()) {
            lines.insert(0, self.difference(again, others, left_out));
        }
        // The Task's own Evidence of the check is about other files.
        if let Some((task, again)) = task.as_mut().zip(again) {
            task.proof = check.is_proved().then(|| passed(&goal.command, again));
        }
        match &check.proof {
            Some(proof) => lines.extend(proof_lines(proof, "pushed")),
            None => lines.push("- no proof: the check has not passed".into()),
        }
        if check.proof.as_ref().is_none_or(|proof| proof.test_changes.is_none()) {
            let files: Vec<_> = goal
                .changed_test_files()
                .iter()
                .take(FILES_NAMED)
                .map(|file| plain(&notes::file_line(file)))
                .collect();
            lines.extend(
                (!files.is_empty()).then(|| {
                    format!("- changed files that bear on the check: {}", files.join(", "))
                }),
            );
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
        let said: Vec<_> = answers(&self.run).filter_map(AgentAnswer::prose).collect();
        let summary = |said: &String| quoted(&text::clip(said, SUMMARY_LIMIT)) + "\n";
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

    /// Whether the run has all that is in this commit of the branch.
    fn is_own_commit(&self, commit: &CommitId) -> bool {
        let known = &self.run.pull_request;
        known.merged_in.as_ref().or(known.pushed.last()).is_some_and(|last| last.commit == *commit)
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

    /// Says why what is pushed is not what the run's proof is of, and how the check went on it `again`.
    fn difference(&self, again: Option<&CommitCheck>, by_others: bool, left_out: usize) -> String {
        let why = match left_out {
            _ if by_others => "others have pushed to this branch".into(),
            _ if !CheckStatus::read(&self.run, self.runs).is_proved() => {
                "the run's files have changed since its check passed".into()
            }
            0 => "the base has moved since the run started from it".into(),
            count => {
                format!(
                    "the run had {} that this leaves out",
                    text::count(count, "unrelated commit")
                )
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

fn passed(command: &str, check: &CommitCheck) -> Proof {
    Proof {
        command: command.into(),
        result: passed_words(check.tests_passed),
        verdict: Verdict::Verified,
        changed: Vec::new(),
    }
}
