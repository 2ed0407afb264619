//! `lk inbox`

use std::process::ExitCode;

use baton::output;
use baton_core::failure::Failure;

use crate::{console, render};

/// List what waits for you in every project, or show one item in full
#[derive(clap::Args)]
pub struct Args {
    /// The item to show: the exact command or diff, and the rule that held it
    seq: Option<u32>,
    /// Print it as JSON
    #[arg(long)]
    json: bool,
}

pub fn run(args: Args) -> Result<ExitCode, Failure> {
    let runs = console::open()?;
    match args.seq {
        Some(seq) if args.json => output::json(&runs.item(seq)?)?,
        Some(seq) => output::line(render::item(&runs.item(seq)?)),
        None if args.json => output::json(&runs.inbox()?)?,
        None => match runs.inbox()?.as_slice() {
            [] => output::progress("The inbox is empty."),
            items => {
                output::line(render::table::inbox(items));
                output::progress("`lk inbox SEQ` shows an item in full, and how to answer it.");
            }
        },
    }
    Ok(ExitCode::SUCCESS)
}
