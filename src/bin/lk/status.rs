//! `lk status`

use std::process::ExitCode;

use baton::output;
use baton_core::failure::Failure;

use crate::{console, render};

/// Show the runs that have not ended, and what waits for you
#[derive(clap::Args)]
pub struct Args {
    /// Print an object with `runs` and `inbox`
    #[arg(long)]
    json: bool,
}

pub fn run(args: Args) -> Result<ExitCode, Failure> {
    let runs = console::open()?;
    let (views, items) = (runs.not_ended()?, runs.inbox()?);
    if args.json {
        output::json(&serde_json::json!({ "runs": views, "inbox": items }))?;
        return Ok(ExitCode::SUCCESS);
    }
    output::line(if views.is_empty() {
        "No run is under way. `lk report` shows those that have ended.".into()
    } else {
        render::table::runs(&views, &Default::default())
    });
    output::line("");
    output::line(if items.is_empty() {
        "The inbox is empty.".into()
    } else {
        render::table::inbox(&items)
    });
    Ok(ExitCode::SUCCESS)
}
