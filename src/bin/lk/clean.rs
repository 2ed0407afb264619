//! `lk clean`

use std::process::ExitCode;

use baton::output;
use baton_core::failure::Failure;
use baton_core::text::{self, one_line};
use baton_runs::landing::{CleanResult, CleanScope, Cleaned};

use crate::console;

/// Remove the worktrees of ended runs, except those with work that no ref holds
#[derive(clap::Args)]
pub struct Args {
    /// run_000012, 12, a run's name, or `last`; without it, all of this project's
    run: Option<String>,
    /// The runs of every project
    #[arg(long, conflicts_with = "run")]
    all: bool,
    /// Only show the disk use, and what would be removed
    #[arg(short = 'n', long)]
    dry_run: bool,
    /// Print an array with each worktree's `run`, `bytes`, `fate` and `reason`
    #[arg(long)]
    json: bool,
}

pub fn run(args: Args) -> Result<ExitCode, Failure> {
    let mut runs = console::open()?;
    let named = args.run.map(|name| runs.find(&name)).transpose()?.map(|run| run.id);
    let wide = if args.all { CleanScope::Everything } else { CleanScope::Project };
    let all = runs.clean(named.map_or(wide, CleanScope::Run), args.dry_run)?;
    if args.json {
        output::json(&all)?;
    } else if all.is_empty() {
        output::line(match named {
            Some(id) => format!("{id} has no worktree."),
            None if args.all => "No run has a worktree.".into(),
            None => "No run of this project has a worktree. `--all` looks at every project.".into(),
        });
    } else {
        report(&all, args.dry_run);
    }
    let refused = named.is_some() && !args.dry_run && all.iter().any(is_kept);
    Ok(if refused { ExitCode::FAILURE } else { ExitCode::SUCCESS })
}

fn is_kept(worktree: &Cleaned) -> bool {
    matches!(worktree.result, CleanResult::Kept(_))
}

fn report(all: &[Cleaned], dry_run: bool) {
    for Cleaned { run, state, bytes, result, workdir } in all {
        let result = match result {
            CleanResult::Removed => "removed".into(),
            CleanResult::Removable => "would be removed".into(),
            CleanResult::Kept(reason) if state.has_ended() => {
                format!("kept: {reason} (in {})", workdir.display())
            }
            CleanResult::Kept(reason) => format!("kept: {reason}"),
        };
        output::line(format_args!(
            "{run}  {state:<11}  {:>9}  {}",
            size(*bytes),
            one_line(&result)
        ));
    }
    let (kept, gone): (Vec<_>, Vec<_>) = all.iter().partition(|worktree| is_kept(worktree));
    let total = |some: Vec<&Cleaned>| {
        let bytes = some.iter().map(|worktree| worktree.bytes).sum();
        format!("{} in {}", size(bytes), text::count(some.len(), "worktree"))
    };
    let verb = if dry_run { "Would free" } else { "Freed" };
    output::line(format_args!(
        "{verb} {}; kept {}. Branches stay, and `lk resume` brings a worktree back.",
        total(gone),
        total(kept)
    ));
}

fn size(bytes: u64) -> String {
    match bytes {
        ..0x10_0000 => format!("{} KiB", bytes.div_ceil(1 << 10)),
        0x10_0000..0x4000_0000 => format!("{:.1} MiB", bytes as f64 / f64::from(1 << 20)),
        _ => format!("{:.1} GiB", bytes as f64 / f64::from(1 << 30)),
    }
}
