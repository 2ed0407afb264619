//! What a landing or a pull request has done, in the words that `lk` and the app share.

use baton_core::forge::PullRequestState;
use baton_core::run::ProofReport;
use baton_core::task::{TaskState, Verdict};
use baton_core::text::{self, one_line, shell_word};
use baton_tasks::run_bridge::Proof;

use super::paths::list_paths;
use super::pull_request::Published;
use super::request::{Landed, PassedCheck};
use super::task::TaskReport;

/// The parts of a report that each frontend shows in its own way.
pub struct Wording {
    /// What goes before and after words that are good news.
    pub good: (String, String),
    pub warn: (String, String),
    /// The lines for a proof of the content that is named, such as `landed`.
    pub proof: fn(&ProofReport, &str) -> Vec<String>,
}

impl Landed {
    pub fn preview(&self, wording: &Wording) -> Vec<String> {
        let (branch, files) = (one_line(&self.branch), text::count(self.files.len(), "file"));
        let mut lines = vec![match self.files.len() {
            0 => format!("{branch} has all of this work already."),
            _ => format!("Landing on {branch} would change {files}:"),
        }];
        lines.extend(self.files.iter().map(|file| format!("  {}", one_line(file))));
        lines.extend(kept_out(self));
        lines.extend(check_lines(self, wording, "merged"));
        lines
    }

    pub fn report(&self, wording: &Wording) -> Vec<String> {
        let (branch, files) = (one_line(&self.branch), text::count(self.files.len(), "file"));
        let mut lines = vec![match &self.commit {
            Some(commit) => {
                format!("Landed on {branch} as {}, which changes {files}.", commit.short())
            }
            None => format!("{branch} has all of this work already."),
        }];
        lines.extend(kept_out(self));
        lines.extend(check_lines(self, wording, "landed"));
        lines.extend(self.proof.iter().flat_map(|proof| (wording.proof)(proof, "landed")));
        lines.extend(self.task.iter().flat_map(|task| task_lines(task, self, wording)));
        if self.description.is_some() {
            lines.push(format!(
                "`git push -u origin {}` publishes the branch.",
                shell_word(&branch)
            ));
        } else if let Some(run) = self.run {
            lines.push(format!("`lk clean {run}` removes the run's worktree."));
        }
        lines
    }
}

impl Published {
    pub fn report(&self, wording: &Wording) -> Vec<String> {
        let Self { run, link, pushed, .. } = self;
        let name =
            format!("{}pull request #{}", if self.draft { "draft " } else { "" }, link.number);
        let mut lines = vec![match (link.state, pushed) {
            (PullRequestState::Open, _) if self.opened => format!("Opened {name}."),
            (PullRequestState::Open, Some(commit)) => {
                format!("Pushed {} to {name}.", commit.short())
            }
            (PullRequestState::Open, None) => format!("Nothing new was pushed to {name}."),
            (state, _) => format!("Pull request #{} is {state}.", link.number),
        }];
        lines.extend(self.proof.iter().flat_map(|proof| (wording.proof)(proof, "pushed")));
        lines.extend(self.landed.as_ref().map(|commit| {
            format!(
                "{run} has landed as {}. `lk clean {run}` removes its worktree.",
                commit.short()
            )
        }));
        if self.followed {
            lines.push(format!(
            "{run} follows it until it is merged or closed; `lk pr {run} --unfollow` stops that."
        ));
        }
        lines
    }
}

fn kept_out(landed: &Landed) -> Option<String> {
    let files = list_paths(&landed.kept_out);
    (!files.is_empty()).then(|| format!("Kept out as credentials: {files}"))
}

/// `content` names what was checked: `merged` or `landed`.
fn check_lines(landed: &Landed, wording: &Wording, content: &str) -> Vec<String> {
    let Wording { good: (good, good_end), warn: (warn, warn_end), .. } = wording;
    let Some(checks) = &landed.checks else { return Vec::new() };
    let line = |check: &PassedCheck| {
        let runs: Vec<_> = check.runs.iter().map(ToString::to_string).collect();
        let name = format!("The check of {}", runs.join(" and "));
        let (command, result) = (text::gist(&check.command, 200), check.result());
        if !check.current {
            format!(
                "{name} passed before your hooks changed files, so the {content} content is {warn}untested{warn_end}: `{command}`."
            )
        } else if check.skipped {
            format!(
                "{name} was not run again, since its confirmed proof is of exactly the {content} content: `{command}`."
            )
        } else {
            format!(
                "{name} {good}passed{good_end} on exactly the {content} content: `{command}`, {result}."
            )
        }
    };
    let none = landed.own_check().is_none().then(|| {
        let name = landed.run.map_or("This work".into(), |run| run.to_string());
        let tested =
            if checks.is_empty() { "nothing was tested" } else { "only earlier runs' checks ran" };
        format!("{name} has {warn}no check{warn_end}, so {tested}.")
    });
    none.into_iter().chain(checks.iter().map(line)).collect()
}

fn task_lines(task: &TaskReport, landed: &Landed, wording: &Wording) -> Vec<String> {
    let Wording { good: (good, good_end), warn: (warn, warn_end), .. } = wording;
    let mut lines = vec![match &task.proof {
        None => {
            format!("{warn}No Evidence{warn_end} of tests or of a check covers all of this work.")
        }
        Some(Proof { command, result, verdict, changed }) => {
            let mut checks = landed.checks.iter().flatten();
            let again = match checks.any(|check| check.current && check.command == *command) {
                true => "It has just passed on exactly this content.",
                false => "Run it again.",
            };
            let command = text::gist(command, 200);
            let not =
                format!("The Evidence is {warn}not verified{warn_end} for the landed content");
            match verdict {
                Verdict::Verified => format!(
                    "The Evidence is {good}verified{good_end} for the landed content: `{command}`, {}.",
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
