//! `lk land`

use std::process::ExitCode;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use baton::output::{self, BOLD};
use baton_core::failure::{Context, Failure};
use baton_core::ids::{RunId, TaskNumber};
use baton_runs::Runs;
use baton_runs::landing::{Land, LandStrategy, Landed, Series, Source};
use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM};

use crate::render::landing::wording;
use crate::{console, run};

/// Merge a run's work into the current branch, with your own hooks and signing
///
/// Several runs land in order. Exits 1 at the first that can't.
#[derive(clap::Args)]
#[command(group = clap::ArgGroup::new("work").required(true))]
pub struct Args {
    /// run_000012, 12, a run's name, or `last`
    #[arg(group = "work", value_name = "RUN")]
    runs: Vec<String>,
    /// Land this Task's last checkpoint commit, whichever run made it
    #[arg(long, group = "work", value_name = "N")]
    task: Option<TaskNumber>,
    /// Test the merged result first, with the run's check and those of the runs landed before it
    #[arg(long)]
    check: bool,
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
    /// Print an object with `branch`, `commit`, `files`, `proof` and how the `task` stands; for several runs, an array of those that landed
    #[arg(long)]
    json: bool,
}

pub fn run(args: Args) -> Result<ExitCode, Failure> {
    args.refuse_options_for_one_run();
    let mut runs = console::open()?;
    let ids = find_all(&runs, &args.runs)?;
    let mut series = Series::new(args.check, catch_signals()?);
    if args.runs.len() > 1 {
        return land_several(&mut runs, &ids, &args, &mut series);
    }
    let source = args.task.map_or_else(|| Source::Run(ids[0]), Source::Task);
    let landed = runs.land(&args.request(source), &mut series)?;
    if args.json {
        output::json(&landed)?;
    } else {
        print(&landed, args.dry_run);
    }
    Ok(ExitCode::SUCCESS)
}

impl Args {
    /// The parser can't make an option depend on how many values an argument has.
    fn refuse_options_for_one_run(&self) {
        for (option, value) in [("--branch", &self.branch), ("--message", &self.message)] {
            if self.runs.len() > 1 && value.is_some() {
                let message = format!("`{option}` is for one run: land them one by one\n");
                clap::Error::raw(clap::error::ErrorKind::ArgumentConflict, message).exit();
            }
        }
    }

    fn request(&self, source: Source) -> Land {
        let here = if self.squash { LandStrategy::Squash } else { LandStrategy::Merge };
        Land {
            source,
            strategy: self.branch.clone().map_or(here, LandStrategy::Branch),
            message: self.message.clone(),
            credentials: self.commit_credential.clone(),
            dry_run: self.dry_run,
            expected: None,
        }
    }
}

/// Each run once, where it is first named.
fn find_all(runs: &Runs, names: &[String]) -> Result<Vec<RunId>, Failure> {
    let mut ids = Vec::new();
    for name in names {
        match runs.find(name)?.id {
            id if ids.contains(&id) => {
                output::warn(&format!("{id} is named twice, and lands once"))
            }
            id => ids.push(id),
        }
    }
    Ok(ids)
}

/// Ctrl-C ends a slow hook, and this process has to outlive it to put the files back.
fn catch_signals() -> Result<Arc<AtomicBool>, Failure> {
    let interrupted = Arc::<AtomicBool>::default();
    for signal in [SIGHUP, SIGINT, SIGTERM] {
        signal_hook::flag::register(signal, interrupted.clone())
            .context("could not catch signals")?;
    }
    Ok(interrupted)
}

fn land_several(
    runs: &mut Runs,
    ids: &[RunId],
    args: &Args,
    series: &mut Series,
) -> Result<ExitCode, Failure> {
    let mut all = Vec::new();
    let result: Result<(), Failure> = ids.iter().try_for_each(|id| {
        let landed = runs.land(&args.request(Source::Run(*id)), series)?;
        if !args.json {
            output::line(format_args!("{BOLD}{id}{BOLD:#}"));
            print(&landed, args.dry_run);
        }
        all.push(landed);
        Ok(())
    });
    if args.json {
        output::json(&all)?;
    }
    let Err(failure) = result else { return Ok(ExitCode::SUCCESS) };
    let (landed, rest) = ids.split_at(all.len());
    let message = format!("{}: {}", rest[0], failure.message);
    output::report(&Failure { message, ..failure });
    let verb = if args.dry_run { "Would land" } else { "Landed" };
    let (landed, untried) = (list(landed), list(&rest[1..]));
    output::progress(format_args!(
        "{verb}: {landed}. Stopped at: {}. Not tried: {untried}.",
        rest[0]
    ));
    Ok(ExitCode::FAILURE)
}

fn list(ids: &[RunId]) -> String {
    let names: Vec<_> = ids.iter().map(ToString::to_string).collect();
    if names.is_empty() { "none".into() } else { names.join(", ") }
}

fn print(landed: &Landed, dry_run: bool) {
    if dry_run {
        landed.preview(&wording()).iter().for_each(output::line);
    } else if let Some(description) = &landed.description {
        // Only the description goes to standard output, for `gh pr create --body-file -`.
        output::line(description.trim_end());
        landed.report(&wording()).iter().for_each(output::progress);
    } else {
        landed.report(&wording()).iter().for_each(output::line);
    }
}
