//! `lk __launch`: the launcher, as a keeper or a pane starts it, and its parts in a sandbox.

use std::ffi::OsString;
use std::os::fd::RawFd;
use std::path::PathBuf;
use std::process::ExitCode;

use baton_config::RunFiles;
use baton_core::failure::Failure;
use baton_core::launch::{Multiplexer, TerminalKind};
use baton_keeper::{launcher, pane, sandbox};
use baton_platform::Platform;

/// The exit code when a program can't be started, the same as a shell's.
const NOT_STARTED: u8 = 127;

#[derive(clap::Parser)]
pub struct Args {
    #[command(flatten)]
    part: Part,
    /// The multiplexer whose pane this is; headless without it
    #[arg(long, requires = "run", value_parser = multiplexer)]
    pane: Option<Multiplexer>,
    /// Use the portable platform
    #[arg(long)]
    portable: bool,
    /// A path to keep read-only
    #[arg(long, requires = "enter")]
    seal: Vec<PathBuf>,
    #[arg(last = true, requires = "enter")]
    argv: Vec<OsString>,
}

#[derive(clap::Args)]
#[group(required = true, multiple = false)]
struct Part {
    /// Be the launcher of the run with this folder
    #[arg(long)]
    run: Option<PathBuf>,
    /// Be an engine's parent, for the launcher on this descriptor
    #[arg(long)]
    ward: Option<RawFd>,
    /// Finish a sandbox for the process on this descriptor, then become ARGV
    #[arg(long)]
    enter: Option<RawFd>,
}

fn multiplexer(name: &str) -> Result<Multiplexer, &'static str> {
    let all = [Multiplexer::Tmux, Multiplexer::Zellij];
    all.into_iter().find(|known| known.to_string() == name).ok_or("expected tmux or zellij")
}

pub fn run(args: Args) -> Result<ExitCode, Failure> {
    (if args.portable { Platform::Portable } else { Platform::NATIVE })
        .use_regardless_of_variable();
    if let Some(starter) = args.part.enter {
        baton::output::report(&sandbox::enter(starter, args.seal, &args.argv));
        return Ok(ExitCode::from(NOT_STARTED));
    }
    if let Some(link) = args.part.ward {
        launcher::run_reaper(link)?;
    }
    if let Some(folder) = args.part.run {
        let env = baton::here::environment();
        let terminal_kind = args
            .pane
            .map_or(Ok(TerminalKind::Headless), |known| pane::terminal_kind(known, &env))?;
        launcher::serve(&RunFiles { folder }, terminal_kind)?;
    }
    Ok(ExitCode::SUCCESS)
}
