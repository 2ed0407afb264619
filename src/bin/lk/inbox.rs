//! `lk inbox`

use std::process::ExitCode;

use baton::output;
use baton_core::failure::Failure;
use baton_core::text;

use crate::{console, render};

/// List what waits for you in every project, or show one item in full
#[derive(clap::Args)]
pub struct Args {
    /// The item to show: the exact command or diff, and the rule that held it
    seq: Option<u32>,
    /// Clear every note, and nothing else
    #[arg(long, conflicts_with_all = ["seq", "json"])]
    pub clear: bool,
    /// Print it as JSON
    #[arg(long)]
    json: bool,
}

pub fn run(args: Args) -> Result<ExitCode, Failure> {
    let mut runs = console::open()?;
    if args.clear {
        let (cleared, left) = (runs.clear_notes()?, runs.inbox()?.len());
        let left = if left == 0 {
            String::new()
        } else {
            format!(" `lk inbox` still has {}.", text::count(left, "item"))
        };
        output::line(format_args!("Cleared {}.{left}", text::count(cleared, "note")));
        return Ok(ExitCode::SUCCESS);
    }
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
