//! `memprove run`: the only way in which Evidence is made.

use std::path::PathBuf;
use std::process::{Command, ExitCode};

use baton::here::{cwd, environment};
use baton::output;
use baton_core::evidence::{Secrets, TestFormat};
use baton_core::failure::Failure;
use baton_core::launch::Exit;
use baton_core::task::TestCommand;
use baton_process::Limit;
use baton_tasks::capture::{self, Capture};
use baton_tasks::{ContentObserver, Data, Operation, Request, Response};
use baton_workspace::{KnownHashes, Workspace};

use crate::common::Common;
use crate::send::send;

/// The exit code for a command that could not be started or recorded, as `env` and `timeout` have it.
const NOT_RECORDED: u8 = 125;

#[derive(clap::Args)]
pub struct Args {
    /// Count only this runner's tests, such as cargo, pytest, go, jest or ctest [default: any]
    #[arg(long, value_name = "FORMAT", conflicts_with = "junit")]
    test_format: Option<TestFormat>,
    /// Take the test counts from the JUnit report that the command writes here
    #[arg(long, value_name = "FILE")]
    junit: Option<PathBuf>,
    /// Bind the Evidence to these files and folders alone, so that edits elsewhere leave it verified
    #[arg(long, value_name = "PATH")]
    scope: Vec<PathBuf>,
    /// The program and its arguments; write a shell line as sh -c 'LINE'
    #[arg(value_name = "COMMAND", required = true, trailing_var_arg = true)]
    command: Vec<String>,
    #[command(flatten)]
    common: Common,
}

pub fn run(args: Args) -> ExitCode {
    match record(args) {
        Ok(Exit::Code(code)) => ExitCode::from(code as u8),
        Ok(Exit::Signal(signal)) => ExitCode::from(128 + signal as u8),
        Err(failure) => {
            output::report(&failure);
            ExitCode::from(NOT_RECORDED)
        }
    }
}

fn record(
    Args { test_format, junit, scope, command: argv, common }: Args,
) -> Result<Exit, Failure> {
    let counted = &TestCommand::of_words(&argv);
    let (Data::Prepared { task, session, top }, [program, arguments @ ..]) =
        (common.ask(Operation::PrepareEvidence)?.data, &counted.words[..])
    else {
        return Err(Failure::new(
            "the run's keeper gave an answer that this memprove does not know",
        )
        .hint("`lk pause`, then `lk resume`, starts a keeper of this version"));
    };
    let mut command = Command::new(program);
    command.args(arguments).env("MEMPROVE_RUN", "1");
    let cwd = cwd()?;
    let env = &environment();
    let workspace = Workspace::containing(&top)?;
    let hashes =
        Operation::KnownHashes { scope: ContentObserver::scope(&workspace, &cwd, &scope)? };
    let hashes = common.request(hashes)?;
    let observer = ContentObserver::start(
        workspace.with_hashes_from(move || known_hashes(hashes.clone())),
        &cwd,
        Secrets::of(env).mask_words(&argv),
        &scope,
    )?;
    let report = junit.as_ref().map(|file| cwd.join(file));
    let outcome = capture::run(Capture {
        command,
        counted,
        format: test_format,
        junit,
        env,
        echo: true,
        limit: &Limit::default(),
    })?;
    let exit = outcome.exit;

    let observed = observer.finish(outcome, report.as_deref())?;
    let mut request = common.request(Operation::RecordEvidence(Box::new(observed)))?;
    // The Evidence belongs to the Session that started the command, whatever has begun since.
    (request.task, request.caller.session) = (Some(task), Some(session));
    let response = send(request)?;
    if common.json {
        common.print(&response)?;
    } else {
        output::progress(format_args!("memprove: {}", response.text));
    }
    Ok(exit)
}

/// In a run, only the keeper can reach the hashes that are kept. Without them the files are read.
fn known_hashes(request: Request) -> KnownHashes {
    match send(request) {
        Ok(Response { data: Data::KnownHashes(known), .. }) => known,
        _ => KnownHashes::new(),
    }
}
