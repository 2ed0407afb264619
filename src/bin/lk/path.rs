//! `lk path`

use std::process::ExitCode;

use baton::output;
use baton_core::failure::Failure;

use crate::console;

/// Print a run's workdir, as in: cd "$(lk path last)"
#[derive(clap::Args)]
pub struct Args {
    /// run_000012, 12, a run's name, or `last`
    run: String,
    /// Print an object with `run` and `workdir`
    #[arg(long)]
    json: bool,
}

pub fn run(args: Args) -> Result<ExitCode, Failure> {
    // From the listing, so that the files can be found even if the record fails verification.
    let run = console::open()?.find(&args.run)?;
    if run.lacks_worktree() {
        let (id, state) = (run.id, run.state);
        return Err(Failure::new(format!("{id} is {state}, and has no worktree before it starts"))
            .hint(format!("`lk show {id}` says more")));
    }
    if args.json {
        output::json(&serde_json::json!({ "run": run.id, "workdir": run.workdir }))?;
    } else {
        output::line(run.workdir.display());
    }
    Ok(ExitCode::SUCCESS)
}
