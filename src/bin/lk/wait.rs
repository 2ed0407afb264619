//! `lk wait`

use std::process::ExitCode;
use std::time::{Duration, Instant};

use baton::output;
use baton_core::failure::Failure;
use baton_core::ids::RunId;
use baton_core::run::{Run, State};
use baton_core::text::visible;
use baton_runs::Runs;

use crate::console::Target;
use crate::render;

/// The exit code after a timeout, the same as that of `timeout`.
const TIMED_OUT: u8 = 124;

/// Wait until a run ends, and print its deliverable, or else the agent's last message
///
/// Exits 0 if the run completed, 1 if it ended otherwise, and 124 on timeout.
#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    run: Target,
    /// Give up after this long, such as 90s or 2h
    #[arg(long, value_name = "DURATION", value_parser = baton_config::parse_duration)]
    timeout: Option<Duration>,
    /// Print the run as `lk show --json` does
    #[arg(long)]
    json: bool,
}

pub fn run(args: Args) -> Result<ExitCode, Failure> {
    let began = Instant::now();
    let (mut runs, id) = args.run.open_within(args.timeout.unwrap_or(Duration::MAX))?;
    let left = args.timeout.map(|timeout| timeout.saturating_sub(began.elapsed()));
    let ended = runs.follow(id, left, |_, _| ())?;
    if args.json {
        output::json(&runs.show(id)?.0)?;
        return Ok(code(ended.as_ref()));
    }
    report(&runs, ended, id)
}

/// Shows the events after position `after` as they come, then how the run ended.
pub fn follow(runs: &mut Runs, id: RunId, after: u64) -> Result<ExitCode, Failure> {
    let ended = runs.follow(id, None, |logged, seq| {
        let line = render::event::progress(&logged, seq).filter(|_| logged.record.position > after);
        line.into_iter().for_each(output::progress);
    })?;
    report(runs, ended, id)
}

pub fn report(runs: &Runs, ended: Option<Run>, id: RunId) -> Result<ExitCode, Failure> {
    match &ended {
        None => output::progress(format_args!(
            "{id} has not ended yet; `lk show {id}` says where it stands."
        )),
        Some(run) => {
            output::progress(render::run::ended(&runs.show(id)?.0, run));
            run.dialogue.latest.text().iter().for_each(|answer| output::line(visible(answer)));
        }
    }
    Ok(code(ended.as_ref()))
}

fn code(ended: Option<&Run>) -> ExitCode {
    match ended.map(Run::state) {
        None => ExitCode::from(TIMED_OUT),
        Some(State::Completed) => ExitCode::SUCCESS,
        Some(_) => ExitCode::FAILURE,
    }
}
