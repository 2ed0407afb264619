//! `memprove hook`: what an engine runs as a conversation starts and ends.
//!
//! Neither hook may get in the client's way, so both exit 0, and in time, whatever happens.

use std::io::{IsTerminal, Read, Write};
use std::process::ExitCode;
use std::sync::mpsc;
use std::time::Duration;

use baton::output;
use baton_core::failure::{Context, Failure};
use baton_core::text;
use baton_engine::setup::HookInput;
use baton_engine::{Engine, default_engine};
use baton_keeper::agent::AgentClient;
use baton_tasks::Operation;
use baton_tasks::limits::INPUT_BYTES;

use crate::caller::{self, Invocation};
use crate::send::send;
use crate::setup;

/// How long a hook works, which leaves room within the eight seconds that it promises.
const TIMEOUT: Duration = Duration::from_secs(7);

#[derive(clap::Subcommand)]
pub enum Command {
    #[command(flatten)]
    Setup(setup::HookCommand),
    /// Print the opening and the Pack for a conversation that starts. It only reads
    SessionStart(Args),
    /// End the Session of a client that quits
    SessionEnd(Args),
}

#[derive(clap::Args)]
pub struct Args {
    /// The client that runs the hook, if not Claude Code
    #[arg(long, value_parser = setup::client::parser())]
    client: Option<&'static dyn Engine>,
}

impl Args {
    fn engine(&self) -> &'static dyn Engine {
        self.client.unwrap_or_else(default_engine)
    }
}

pub fn run(command: Command) -> Result<ExitCode, Failure> {
    match command {
        Command::Setup(command) => return setup::run_hook(command),
        // A run's keeper injects the Pack and ends the Session itself.
        _ if AgentClient::find().is_some() => (),
        Command::SessionStart(args) => {
            let briefing = with_timeout(args.engine(), |engine, _| {
                // The last line break counts too.
                Operation::ClientStarted { limit: engine.capabilities().context_limit - 1 }
            });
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
        Command::SessionEnd(args) => {
            let left = |_: &dyn Engine, input: &HookInput| Operation::ClientLeft {
                quit: !input.switches_conversation,
            };
            if let Err(failure) = with_timeout(args.engine(), left) {
                output::report(&failure);
            }
        }
    }
    Ok(ExitCode::SUCCESS)
}

/// Sends the operation, and gives up on endless input, a locked ledger or a slow repository.
fn with_timeout(
    engine: &'static dyn Engine,
    operation: fn(&dyn Engine, &HookInput) -> Operation,
) -> Result<String, Failure> {
    let (sender, receiver) = mpsc::channel();
    std::thread::spawn(move || sender.send(answer(engine, operation)));
    receiver
        .recv_timeout(TIMEOUT)
        .context(format_args!("it had no answer within {} seconds", TIMEOUT.as_secs()))?
}

fn answer(
    engine: &'static dyn Engine,
    operation: fn(&dyn Engine, &HookInput) -> Operation,
) -> Result<String, Failure> {
    let input = input(engine)?;
    if let Some(cwd) = &input.cwd {
        std::env::set_current_dir(cwd)
            .context(format_args!("could not enter {}", cwd.display()))?;
    }
    let operation = operation(engine, &input);
    Ok(send(caller::request(Invocation::Hook(engine, input.conversation), None, operation)?)?.text)
}

/// Reads the hook's input, which is empty when a person tries the hook by hand.
fn input(engine: &dyn Engine) -> Result<HookInput, Failure> {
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
        return Ok(HookInput::default());
    }
    engine.integration().parse_hook(&bytes)
}
