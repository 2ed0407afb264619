//! What a landing has done, or would do.

use baton::output::{GOOD, WARN};
use baton_core::task::{TaskState, Verdict};
use baton_core::text::{self, one_line, shell_word};
use baton_runs::landing::{Landed, PassedCheck, Proof, TaskReport, list_paths};

pub fn preview(landed: &Landed) -> Vec<String> {
    let (branch, files) = (one_line(&landed.branch), text::count(landed.files.len(), "file"));
    let mut lines = vec![match landed.files.len() {
        0 => format!("{branch} has all of this work already."),
        _ => format!("Landing on {branch} would change {files}:"),
    }];
    lines.extend(landed.files.iter().map(|file| format!("  {}", one_line(file))));
    lines.extend(kept_out(landed));
    lines.extend(check_lines(landed, "merged"));
    lines
}

fn kept_out(landed: &Landed) -> Option<String> {
    let files = list_paths(&landed.kept_out);
    (!files.is_empty()).then(|| format!("Kept out as credentials: {files}"))
}

pub fn report(landed: &Landed) -> Vec<String> {
    let (branch, files) = (one_line(&landed.branch), text::count(landed.files.len(), "file"));
    let mut lines = vec![match &landed.commit {
        Some(commit) => format!("Landed on {branch} as {}, which changes {files}.", commit.short()),
        None => format!("{branch} has all of this work already."),
    }];
    lines.extend(kept_out(landed));
    lines.extend(check_lines(landed, "landed"));
    if let Some(proof) = &landed.proof {
        let (headline, below) = super::proof::proof(proof, "landed");
        lines.push(format!("The proof is {headline}."));
        lines.extend(below);
    }
    lines.extend(landed.task.iter().flat_map(|task| task_lines(task, landed)));
    if landed.description.is_some() {
        lines.push(format!("`git push -u origin {}` publishes the branch.", shell_word(&branch)));
    } else if let Some(run) = landed.run {
        lines.push(format!("`lk clean {run}` removes the run's worktree."));
    }
    lines
}

/// `content` names what was checked: `merged` or `landed`.
fn check_lines(landed: &Landed, content: &str) -> Vec<String> {
    let Some(checks) = &landed.checks else { return Vec::new() };
    let line = |check: &PassedCheck| {
        let runs: Vec<_> = check.runs.iter().map(ToString::to_string).collect();
        let name = format!("The check of {}", runs.join(" and "));
        let (command, result) = (text::gist(&check.command, 200), check.result());
        if !check.current {
            format!(
                "{name} passed before your hooks changed files, so the {content} content is {WARN}untested{WARN:#}: `{command}`."
            )
        } else if check.skipped {
            format!(
                "{name} was not run again, since its confirmed proof is of exactly the {content} content: `{command}`."
            )
        } else {
            format!(
                "{name} {GOOD}passed{GOOD:#} on exactly the {content} content: `{command}`, {result}."
            )
        }
    };
    let none = landed.own_check().is_none().then(|| {
        let name = landed.run.map_or("This work".into(), |run| run.to_string());
        let tested =
            if checks.is_empty() { "nothing was tested" } else { "only earlier runs' checks ran" };
        format!("{name} has {WARN}no check{WARN:#}, so {tested}.")
    });
    none.into_iter().chain(checks.iter().map(line)).collect()
}

fn task_lines(task: &TaskReport, landed: &Landed) -> Vec<String> {
    let mut lines = vec![match &task.proof {
        None => {
            format!("{WARN}No Evidence{WARN:#} of tests or of a check covers all of this work.")
        }
        Some(Proof { command, result, verdict, changed }) => {
            let mut checks = landed.checks.iter().flatten();
            let again = match checks.any(|check| check.current && check.command == *command) {
                true => "It has just passed on exactly this content.",
                false => "Run it again.",
            };
            let command = text::gist(command, 200);
            let not = format!("The Evidence is {WARN}not verified{WARN:#} for the landed content");
            match verdict {
                Verdict::Verified => format!(
                    "The Evidence is {GOOD}verified{GOOD:#} for the landed content: `{command}`, {}.",
                    one_line(result)
                ),
                Verdict::Stale if changed.is_empty() => {
                    format!("{not}: `{command}` ran on other files. {again}")
                }
                Verdict::Stale => format!(
                    "{not}: `{command}` ran without the changes to {}. {again}",
                    list_paths(changed)
                ),
                Verdict::Unconfirmed => format!("{not}: `{command}`, {}.", one_line(result)),
                Verdict::Tampered => format!("{not}: the Task's record was tampered with."),
            }
        }
    }];
    for fact in &task.facts {
        let words = text::gist(&fact.text, 100);
        lines.push(match fact.passed_again {
            true => format!("  stated earlier, and its commands still pass: {words}"),
            false => format!("  {}: {words}", fact.verdict),
        });
    }
    lines.extend(task.open_items.iter().map(|item| format!("  open: {}", text::gist(item, 100))));
    let still = if task.state == TaskState::Open { "still " } else { "" };
    lines.push(format!("Task {} is {still}{}.", task.number, task.state));
    lines
}
