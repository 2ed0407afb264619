//! `lk trigger explain`

use std::process::ExitCode;

use baton::output;
use baton_core::failure::Failure;
use baton_core::text::one_line;
use baton_runs::workflows::WorkflowExplanation;

use crate::console;

/// Show each of a workflow's triggers as it was understood, and why one can't fire
#[derive(clap::Args)]
pub struct Args {
    /// A file of .loopkeep/workflows/, by name
    workflow: String,
    /// Print what `lk workflows --json` has for it, with `limits` and `obstacles`
    #[arg(long)]
    json: bool,
}

pub fn run(args: Args) -> Result<ExitCode, Failure> {
    let runs = console::open()?;
    let mut explained = runs.explain_workflow(runs.here()?.project(), &args.workflow)?;
    if !explained.info.triggers.is_empty() && !console::has_daemon()? {
        explained.obstacles.push("the daemon is not running: `lk daemon start`".into());
    }
    if args.json {
        output::json(&explained)?;
    } else {
        show(explained);
    }
    Ok(ExitCode::SUCCESS)
}

fn show(WorkflowExplanation { mut info, limits, obstacles }: WorkflowExplanation) {
    info.triggers.push(format!("lk trigger fire {}", info.name));
    for (heading, lines) in [
        ("Fires on", info.triggers),
        ("Never fires on", info.blocked_triggers),
        ("Limits", limits),
        ("Can't start a run now", obstacles),
        ("Warnings", info.warnings),
    ] {
        if !lines.is_empty() {
            output::line(format_args!("{heading}:"));
            lines.iter().for_each(|line| output::line(format_args!("  {}", one_line(line))));
        }
    }
}
