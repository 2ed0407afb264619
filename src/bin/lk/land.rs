//! `lk land`

use std::process::ExitCode;
use std::sync::Arc;

use baton::output::{self, GOOD, WARN};
use baton_core::failure::{Context, Failure};
use baton_core::ids::TaskNumber;
use baton_core::task::{TaskState, Verdict};
use baton_core::text::{self, one_line, shell_word};
use baton_runs::landing::{Land, LandStrategy, Landed, Proof, Source, TaskReport, list_paths};
use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM};

use crate::{console, render, run};

/// Merge a run's work into the current branch, with your own hooks and signing
#[derive(clap::Args)]
#[command(group = clap::ArgGroup::new("work").required(true))]
pub struct Args {
    /// run_000012, 12, a run's name, or `last`
    #[arg(group = "work")]
    run: Option<String>,
    /// Land this Task's last checkpoint commit, whichever run made it
    #[arg(long, group = "work", value_name = "N")]
    task: Option<TaskNumber>,
    /// Make one ordinary commit, not a merge
    #[arg(long)]
    squash: bool,
    /// Put that one commit on a new branch, and print a description for a pull request
    #[arg(long, value_name = "NAME")]
    branch: Option<String>,
    /// The commit's message, in place of one made from the Task's goal
    #[arg(short, long, value_name = "TEXT")]
    message: Option<String>,
    /// Also land this file, which the run keeps out as a credential. Can be repeated
    #[arg(long, value_name = "PATH", value_parser = run::path_from_top)]
    commit_credential: Vec<String>,
    /// Only list the files that would land
    #[arg(short = 'n', long)]
    dry_run: bool,
    /// Print an object with `branch`, `commit`, `files`, `proof` and how the `task` stands
    #[arg(long)]
    json: bool,
}

pub fn run(args: Args) -> Result<ExitCode, Failure> {
    let mut runs = console::open()?;
    let source = match args.task {
        Some(task) => Source::Task(task),
        None => Source::Run(runs.find(&args.run.unwrap_or_default())?.id),
    };
    let here = if args.squash { LandStrategy::Squash } else { LandStrategy::Merge };
    let strategy = args.branch.map_or(here, LandStrategy::Branch);
    // Ctrl-C ends a slow hook, and this process has to outlive it to put the files back.
    for signal in [SIGHUP, SIGINT, SIGTERM] {
        signal_hook::flag::register(signal, Arc::default()).context("could not catch signals")?;
    }
    let (message, credentials, dry_run) = (args.message, args.commit_credential, args.dry_run);
    let landed = runs.land(&Land { source, strategy, message, credentials, dry_run })?;
    if args.json {
        output::json(&landed)?;
    } else if dry_run {
        preview(&landed).iter().for_each(output::line);
    } else if let Some(description) = &landed.description {
        // Only the description goes to standard output, for `gh pr create --body-file -`.
        output::line(description.trim_end());
        report(&landed).iter().for_each(output::progress);
    } else {
        report(&landed).iter().for_each(output::line);
    }
    Ok(ExitCode::SUCCESS)
}

fn preview(landed: &Landed) -> Vec<String> {
    let (branch, files) = (one_line(&landed.branch), text::count(landed.files.len(), "file"));
    let mut lines = vec![match landed.files.len() {
        0 => format!("{branch} has all of this work already."),
        _ => format!("Landing on {branch} would change {files}:"),
    }];
    lines.extend(landed.files.iter().map(|file| format!("  {}", one_line(file))));
    lines.extend(kept_out(landed));
    lines
}

fn kept_out(landed: &Landed) -> Option<String> {
    let files = list_paths(&landed.kept_out);
    (!files.is_empty()).then(|| format!("Kept out as credentials: {files}"))
}

fn report(landed: &Landed) -> Vec<String> {
    let (branch, files) = (one_line(&landed.branch), text::count(landed.files.len(), "file"));
    let mut lines = vec![match &landed.commit {
        Some(commit) => format!("Landed on {branch} as {}, which changes {files}.", commit.short()),
        None => format!("{branch} has all of this work already."),
    }];
    lines.extend(kept_out(landed));
    if let Some(proof) = &landed.proof {
        let (headline, below) = render::proof::proof(proof, "landed");
        lines.push(format!("The proof is {headline}."));
        lines.extend(below);
    }
    lines.extend(landed.task.iter().flat_map(task_lines));
    if landed.description.is_some() {
        lines.push(format!("`git push -u origin {}` publishes the branch.", shell_word(&branch)));
    } else if let Some(run) = landed.run {
        lines.push(format!("`lk clean {run}` removes the run's worktree."));
    }
    lines
}

fn task_lines(task: &TaskReport) -> Vec<String> {
    let mut lines = vec![match &task.proof {
        None => {
            format!("{WARN}No Evidence{WARN:#} of tests or of a check covers all of this work.")
        }
        Some(Proof { command, result, verdict, changed }) => {
            let command = text::gist(command, 200);
            let not = format!("The Evidence is {WARN}not verified{WARN:#} for the landed content");
            match verdict {
                Verdict::Verified => format!(
                    "The Evidence is {GOOD}verified{GOOD:#} for the landed content: `{command}`, {}.",
                    one_line(result)
                ),
                Verdict::Stale if changed.is_empty() => {
                    format!("{not}: `{command}` ran on other files. Run it again.")
                }
                Verdict::Stale => format!(
                    "{not}: `{command}` ran without the changes to {}. Run it again.",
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
