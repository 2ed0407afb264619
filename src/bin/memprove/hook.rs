//! `memprove hook`: what Claude Code runs as a conversation starts and ends.
//!
//! Neither hook may get in the client's way, so both exit 0, and in time, whatever happens.

use std::io::{IsTerminal, Read, Write};
use std::path::PathBuf;
use std::process::ExitCode;
use std::sync::mpsc;
use std::time::Duration;

use baton::output;
use baton_core::failure::{Context, Failure};
use baton_core::text;
use baton_keeper::agent::AgentClient;
use baton_tasks::Operation;
use baton_tasks::limits::INPUT_BYTES;
use serde::Deserialize;

use crate::caller::{self, Door};
use crate::send::send;
use crate::setup;

/// Claude Code keeps 10,000 UTF-16 units of a hook's output, the last line break among them.
const OUTPUT_LIMIT: usize = 9_999;

/// Leaves room within the eight seconds that the hook promises.
const PATIENCE: Duration = Duration::from_secs(7);

#[derive(clap::Subcommand)]
pub enum Command {
    #[command(flatten)]
    Setup(setup::HookCommand),
    /// Print the opening and the Pack for a conversation that starts. It only reads
    SessionStart,
    /// End the Session of a client that quits
    SessionEnd,
}

#[derive(Default, Deserialize)]
struct Input {
    session_id: Option<String>,
    cwd: Option<PathBuf>,
    reason: Option<String>,
}

pub fn run(command: Command) -> Result<ExitCode, Failure> {
    match command {
        Command::Setup(command) => return setup::run_hook(command),
        // A run's keeper injects the Pack and ends the Session itself.
        _ if AgentClient::find().is_some() => (),
        Command::SessionStart => {
            let briefing = in_time(|_| Operation::ClientStarted { limit: OUTPUT_LIMIT });
            let text = briefing.unwrap_or_else(|failure| {
                output::report(&failure);
                format!(
                    "memprove could not show this project's Task: {}\nBefore you continue earlier work, call the \
                     memprove MCP tool `pack`, or run `memprove pack`.",
                    text::gist(&failure.to_string(), 1_000)
                )
            });
            let _ = writeln!(std::io::stdout(), "{text}");
        }
        Command::SessionEnd => {
            let left = |input: &Input| Operation::ClientLeft {
                quit: !matches!(input.reason.as_deref(), Some("clear" | "resume")),
            };
            if let Err(failure) = in_time(left) {
                output::report(&failure);
            }
        }
    }
    Ok(ExitCode::SUCCESS)
}

/// Gives up on input that never ends, a locked ledger or a slow repository alike.
fn in_time(operation: fn(&Input) -> Operation) -> Result<String, Failure> {
    let (sender, receiver) = mpsc::channel();
    std::thread::spawn(move || sender.send(answer(operation)));
    receiver
        .recv_timeout(PATIENCE)
        .context(format_args!("it had no answer within {} seconds", PATIENCE.as_secs()))?
}

fn answer(operation: fn(&Input) -> Operation) -> Result<String, Failure> {
    let input = input()?;
    if let Some(cwd) = &input.cwd {
        std::env::set_current_dir(cwd)
            .context(format_args!("could not enter {}", cwd.display()))?;
    }
    let operation = operation(&input);
    Ok(send(caller::request(Door::Hook(input.session_id), None, operation)?)?.text)
}

/// A person who tries the hook by hand gives none.
fn input() -> Result<Input, Failure> {
    let mut bytes = Vec::new();
    let stdin = std::io::stdin();
    if !stdin.is_terminal() {
        stdin
            .take(INPUT_BYTES as u64 + 1)
            .read_to_end(&mut bytes)
            .context("could not read the hook's input")?;
    }
    if bytes.len() > INPUT_BYTES {
        return Err(Failure::new("the hook's input is over the limit of 1 MiB"));
    }
    if bytes.trim_ascii().is_empty() {
        return Ok(Input::default());
    }
    serde_json::from_slice(&bytes).context("the hook's input is not Claude Code's JSON")
}
