//! `lk steer`

use std::process::ExitCode;

use baton::output;
use baton_core::failure::Failure;
use baton_core::run::State;

use crate::console::Target;

/// Give a headless run guidance. The agent reads it after its current tool call
#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    run: Target,
    /// What the agent should know or do
    #[arg(allow_hyphen_values = true, required_unless_present = "withdraw")]
    text: Option<String>,
    /// Take back all guidance that the agent has not read
    #[arg(long, conflicts_with = "text")]
    withdraw: bool,
}

pub fn run(args: Args) -> Result<ExitCode, Failure> {
    let (mut runs, id) = args.run.open()?;
    let Some(text) = args.text else {
        runs.withdraw(id, None)?;
        output::line(format_args!("The agent of {id} will not get it."));
        return Ok(ExitCode::SUCCESS);
    };
    output::line(match runs.steer(id, text)?.run.state() {
        State::Running | State::Completed => {
            format!("The agent of {id} reads it after its current tool call.")
        }
        State::Waiting => {
            format!("{id} is waiting; its agent reads this once you have answered in `lk inbox`.")
        }
        state => format!("{id} is {state}; its agent reads this when the run goes on."),
    });
    Ok(ExitCode::SUCCESS)
}
