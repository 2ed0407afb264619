//! `lk approve`

use std::process::ExitCode;

use baton::output;
use baton_core::failure::Failure;
use baton_core::ids::RunId;
use baton_core::run::Answer;
use baton_ledger::firings::Outcome;
use baton_runs::Detail;
use clap::error::ErrorKind;

use crate::console;

/// Let a held call run or a held run start, steer the agent instead, or clear a note
#[derive(clap::Args)]
pub struct Args {
    /// The item's number in `lk inbox`
    seq: u32,
    /// Also approve this rule's later asks in this run (never the floor's)
    #[arg(long, conflicts_with_all = ["steer", "ack"])]
    for_run: bool,
    /// Do not run the call; give the agent this guidance instead
    #[arg(long, value_name = "TEXT", num_args = 0..=1, conflicts_with = "ack")]
    steer: Option<Option<String>>,
    /// The guidance, for a bare --steer. Use this for text that starts with a hyphen
    #[arg(long, value_name = "TEXT", requires = "steer", allow_hyphen_values = true)]
    instruction: Option<String>,
    /// Clear a note
    #[arg(long)]
    ack: bool,
}

pub fn run(args: Args) -> Result<ExitCode, Failure> {
    let (answer, done) = match (args.steer, args.instruction) {
        (Some(Some(text)), None) | (Some(None), Some(text)) => {
            (Answer::Steer { text }, "Steered instead of running")
        }
        (Some(_), _) => {
            let usage = "give the guidance once: --steer TEXT, or --steer --instruction TEXT\n";
            clap::Error::raw(ErrorKind::InvalidValue, usage).exit()
        }
        (None, _) if args.ack => (Answer::Ack, "Cleared"),
        (None, _) => (Answer::Approve { for_run: args.for_run }, "Approved"),
    };
    let mut runs = console::open()?;
    let is_start = matches!(runs.item(args.seq)?.detail, Detail::Start { .. });
    let item = runs.answer(args.seq, answer)?;
    let done = if is_start { "Approved" } else { done };
    output::line(format_args!("{done}: {}", item.summary));
    if is_start { start(item.run) } else { Ok(ExitCode::SUCCESS) }
}

fn start(run: RunId) -> Result<ExitCode, Failure> {
    match console::triggers()?.start_approved(run)?.map(|firing| firing.fired.outcome) {
        Some(Outcome::Held { .. }) => {
            output::progress(format_args!("{run} starts when its workflow's limits leave room."));
            console::warn_without_daemon("nothing that waits starts")?;
        }
        Some(Outcome::Failed { reason }) => {
            return Err(Failure::new(format!("{run} could not start: {reason}"))
                .hint(format!("`lk resume {run}` tries again")));
        }
        _ => {}
    }
    Ok(ExitCode::SUCCESS)
}
