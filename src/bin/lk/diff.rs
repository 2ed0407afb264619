//! `lk diff`

use std::io::{IsTerminal, Write};
use std::process::ExitCode;

use baton::output;
use baton_core::failure::{Context, Failure};

use crate::console::Target;
use crate::render;

/// Print all that a run has changed since it started, committed or not
#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    run: Target,
    /// Only name the files, with how much changed in each
    #[arg(long)]
    stat: bool,
    /// Print an object with `run`, `base` and `diff`
    #[arg(long)]
    json: bool,
}

pub fn run(args: Args) -> Result<ExitCode, Failure> {
    let (runs, id) = args.run.open()?;
    let run = runs.read(id)?;
    let patch = runs.diff(&run, args.stat)?;
    let text = String::from_utf8_lossy(&patch);
    if args.json {
        let base = run.work.base;
        output::json(&serde_json::json!({ "run": id, "base": base, "diff": text }))?;
    } else if patch.is_empty() {
        output::progress(format_args!("{id} has changed nothing."));
    } else if std::io::stdout().is_terminal() {
        output::line(render::patch(&text));
    } else {
        // Byte for byte, for `git apply`.
        match std::io::stdout().write_all(&patch) {
            Err(error) if error.kind() == std::io::ErrorKind::BrokenPipe => {}
            written => written.context("could not write the diff")?,
        }
    }
    Ok(ExitCode::SUCCESS)
}
