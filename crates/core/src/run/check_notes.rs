//! What Baton says about a run's check, to the agent and to the person.

use super::notes::{fenced, file_line, list};
use super::{Finding, Goal, Spec};
use crate::evidence::mask;
use crate::text::{self, quoted};

/// How many lines of a check's output a question or a note for the person shows.
const SHOWN_LINES: usize = 30;

const WAY_OUT: &str = "If you think that a test is wrong, or that the task can't be done, say so \
    and stop, or use ask_human. That is a good answer; forcing a pass is not.";

/// Sends the work back to the agent.
pub fn failed(goal: &Goal) -> String {
    let (check, output) = (mask(&goal.command), fenced("", goal.telling_output()));
    match goal.confirmation.as_ref().map(|it| &it.finding) {
        Some(Finding::CommitFails { failure, lacks }) => {
            let mut note = format!(
                "[Baton] The work is not done. The check `{check}` passes in your worktree, but on a \
                 fresh copy of your commit {}. The end of its output there:\n{output}\n",
                failure.result
            );
            let title = "Your worktree has these, and the commit lacks them, since git ignores them \
                         or they are too large or a nested repository";
            list(&mut note, title, lacks.iter().cloned());
            note + "\nPut all that the work needs into files that git tracks, and stop when it \
                    passes without stale build output."
        }
        Some(Finding::TestsDiffer { failure, changes, .. }) => {
            let mut note = format!(
                "[Baton] The work is not done. The check `{check}` passes only because you changed \
                 files that decide it. With those as the person had them, {}. The end of that \
                 output:\n{output}\n",
                failure.result
            );
            list(&mut note, "Your changes to those files", changes.files.iter().map(file_line));
            note + "\nUndo them, and make the code pass the person's tests. "
                + WAY_OUT
                + " If you stop with these changes in place, the person is shown them and decides."
        }
        _ => format!(
            "[Baton] The work is not done. Baton ran the check `{check}`, and {}. The end of its \
             output:\n{output}\nFix the cause, and stop when it passes.",
            result(goal)
        ),
    }
}

/// The question for the person. `last_message` is the agent's.
pub fn question(goal: &Goal, passed: bool, why: &str, last_message: Option<&str>) -> String {
    let check = mask(&goal.command);
    let mut text = if passed {
        format!("The check `{check}` does not fail, but {why}.\n")
    } else {
        format!("The check `{check}` still does not pass, and {why}: {}.\n", result(goal))
    };
    let title = "Test and check files that changed";
    match goal.confirmation.as_ref().map(|it| &it.finding) {
        Some(Finding::TestsDiffer { changes, .. }) => {
            list(&mut text, title, changes.files.iter().map(file_line));
            let cut = if changes.cut { ", cut short; `lk diff` has all of it" } else { "" };
            text += &format!("\nTheir diff{cut}:\n{}\n", fenced("diff", &changes.patch));
        }
        Some(Finding::CommitFails { lacks, .. }) => {
            list(&mut text, "In the worktree, and not in the commit", lacks.iter().cloned());
        }
        _ => list(&mut text, title, goal.touched.iter().map(file_line)),
    }
    text += &end_of_output(goal);
    if let Some(words) = last_message {
        text += &format!("\n\nThe agent's last message:\n{}", quoted(&text::clip(words, 2_000)));
    }
    text
}

pub fn question_answered(question: &str, guidance: Option<&str>) -> String {
    let answer = guidance.map_or("They want you to go on. Try another way.".into(), |words| {
        format!("They give you this guidance:\n{words}")
    });
    format!("[Baton] The person was told this:\n{}\n{answer}", quoted(question))
}

/// For the person and for the agent, about a baseline whose program is missing or can't be run.
pub fn cannot_start(goal: &Goal, spec: &Spec) -> (String, String) {
    let (check, output, run) = (mask(&goal.command), end_of_output(goal), spec.id);
    let what = format!("The check `{check}` could not start: {}", result(goal));
    let cause = match spec.worktree {
        Some(_) => {
            "A new worktree lacks installed dependencies: `setup` in the config installs them for \
             each run, and `lk init` proposes one."
        }
        None => "Its program may not be installed.",
    };
    (
        format!(
            "{what}. {cause} If the line is wrong, `lk resume {run} --until CMD` corrects it.\n{output}"
        ),
        format!(
            "[Baton] {what}, before you had done anything.\n{output}\nIf making it run is part of \
             the task, do that. Otherwise tell the person with ask_human, and do not fake a program."
        ),
    )
}

pub fn changed(command: &str) -> String {
    let command = mask(command);
    format!(
        "[Baton] The person has changed the run's check to `{command}`. Whatever you had running \
         was stopped. Continue with the task."
    )
}

fn result(goal: &Goal) -> String {
    goal.last.as_ref().or(goal.baseline.as_ref()).map(|last| last.result()).unwrap_or_default()
}

fn end_of_output(goal: &Goal) -> String {
    let lines: Vec<&str> = goal.telling_output().trim_end().lines().collect();
    match &lines[lines.len().saturating_sub(SHOWN_LINES)..] {
        [] => "\nIt printed nothing.".into(),
        end => format!("\nThe end of its output:\n{}", fenced("", &end.join("\n"))),
    }
}
