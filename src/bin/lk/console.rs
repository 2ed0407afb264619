//! This process and its terminal, as the operations on runs see them.

use std::io::IsTerminal;
use std::time::Duration;

use baton::{here, output};
use baton_config::Home;
use baton_core::failure::{Context, Failure};
use baton_core::ids::RunId;
use baton_core::launch::TerminalKind;
use baton_core::text::visible;
use baton_keeper::{agent, launcher};
use baton_runs::{Frontend, Outcome, RECOVERY_WAIT, RunReader, Runs, TerminalLauncher};
use baton_triggers::{Triggers, daemon};

/// Even a command with a shorter timeout gives a new keeper this long to listen for its order.
const MIN_RECOVERY_WAIT: Duration = Duration::from_millis(500);

/// The run that a command is about.
#[derive(Clone, clap::Args)]
pub struct Target {
    /// run_000012, 12, a run's name, or `last`
    #[arg(id = "run", value_name = "RUN")]
    name: String,
}

impl From<String> for Target {
    fn from(name: String) -> Self {
        Self { name }
    }
}

impl Target {
    pub fn open(&self) -> Result<(Runs, RunId), Failure> {
        self.open_within(RECOVERY_WAIT)
    }

    /// Opens the run for a command that has to be done within `timeout`.
    pub fn open_within(&self, timeout: Duration) -> Result<(Runs, RunId), Failure> {
        let runs = open_within(timeout.clamp(MIN_RECOVERY_WAIT, RECOVERY_WAIT))?;
        let id = runs.find(&self.name)?.id;
        Ok((runs, id))
    }
}

/// Opens the runs, and starts recovering those whose keeper has died.
pub fn open() -> Result<Runs, Failure> {
    open_within(RECOVERY_WAIT)
}

fn open_within(recovery_wait: Duration) -> Result<Runs, Failure> {
    let mut runs = open_as_is()?;
    runs.recover(recovery_wait)?;
    Ok(runs)
}

/// Opens the runs, and recovers none.
pub fn open_as_is() -> Result<Runs, Failure> {
    outside_a_run()?;
    let reader = RunReader::open(Home::locate()?, here::environment(), here::cwd()?)?;
    Ok(Runs::new(reader, Box::new(Console)))
}

pub fn triggers() -> Result<Triggers, Failure> {
    outside_a_run()?;
    Triggers::open(Home::locate()?, here::environment())
}

pub fn has_daemon() -> Result<bool, Failure> {
    Ok(daemon::status(&Home::locate()?)?.is_some())
}

pub fn warn_without_daemon(consequence: &str) -> Result<(), Failure> {
    if !has_daemon()? {
        output::warn(&format!("the daemon is not running, so {consequence}: lk daemon start"));
    }
    Ok(())
}

pub fn outside_a_run() -> Result<(), Failure> {
    if agent::AgentClient::find().is_some() {
        return Err(Failure::new("inside a run, the runs and the inbox are out of reach")
            .hint("`memprove pack` shows this run's Task"));
    }
    Ok(())
}

/// Asks a question on the terminal. Anything but a yes is a no.
pub fn confirm(question: &str) -> Result<bool, Failure> {
    output::progress(format_args!("{question} [y/N]"));
    let mut answer = String::new();
    std::io::stdin().read_line(&mut answer).context("could not read your answer")?;
    Ok(matches!(answer.trim().to_lowercase().as_str(), "y" | "yes"))
}

/// Says where the conversation is, unless it was in this terminal.
pub fn point_to_pane(outcome: &Outcome) {
    if let Some(directions) = &outcome.directions {
        output::progress(format_args!("To reach its pane: {}", visible(directions)));
    }
}

struct Console;

impl Frontend for Console {
    fn created(&mut self, run: RunId) {
        output::line(run);
    }

    fn say(&mut self, words: &str) {
        output::progress(visible(words));
    }

    fn say_waiting(&mut self, words: &str) {
        self.say(&format!("{words} Ctrl-C only stops the waiting."));
    }

    fn warn(&mut self, words: &str) {
        output::warn(words);
    }

    fn terminal_launcher(&self) -> Option<TerminalLauncher> {
        let is_terminal = std::io::stdin().is_terminal() && std::io::stdout().is_terminal();
        is_terminal.then_some(|files| launcher::serve(files, TerminalKind::Here))
    }
}
