//! `lk`, the person's command: runs, the inbox and take-over.

mod adopt;
mod answer;
mod app;
mod approve;
mod check;
mod clean;
mod completions;
mod console;
mod daemon;
mod deny;
mod diff;
mod doctor;
mod hand_back;
mod inbox;
mod internal;
mod land;
mod launch;
mod logs;
mod model;
mod path;
mod pause;
mod pr;
mod prompt;
mod render;
mod report;
mod rerun;
mod resume;
mod rules;
mod run;
mod runs;
mod show;
mod status;
mod steer;
mod stop;
mod switch;
mod take_over;
mod trigger;
mod uninstall;
mod update;
mod wait;
mod workflows;

use std::path::PathBuf;
use std::process::ExitCode;

use baton_core::failure::{Context, Failure};
use baton_keeper::{agent, control, saving};
use baton_runs::Runs;
use clap::{CommandFactory, Parser, Subcommand};

use crate::console::Target;

/// Supervise Claude Code or Codex on your repositories: start runs, answer them, take over and hand back.
#[derive(Parser)]
#[command(
    name = "lk",
    version,
    after_help = "RUN is run_000012, 12, a run's name, or `last` (in this project)."
)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    Run(run::Args),
    Adopt(adopt::Args),
    Report(report::Args),
    Runs(runs::Args),
    Status(status::Args),
    Show(show::Args),
    Logs(logs::Args),
    Diff(diff::Args),
    Path(path::Args),
    Wait(wait::Args),
    Inbox(inbox::Args),
    Approve(approve::Args),
    Deny(deny::Args),
    Answer(answer::Args),
    Steer(steer::Args),
    TakeOver(take_over::Args),
    HandBack(hand_back::Args),
    Pause(pause::Args),
    Resume(resume::Args),
    Switch(switch::Args),
    /// Stop supervising an attended run, and leave its pane open
    ///
    /// The run is completed if it has a deliverable, and interrupted if not.
    Finish(Target),
    /// End a run for good. Its work is committed and stays on its branch
    Abort(Target),
    Check(check::Args),
    Update(update::Args),
    Land(land::Args),
    Pr(pr::Args),
    Clean(clean::Args),
    Workflows(workflows::Args),
    Trigger(trigger::Args),
    Rerun(rerun::Args),
    /// Switch a workflow's triggers on again
    Enable(trigger::switch::Args),
    /// Switch a workflow's triggers off. It still runs by hand
    ///
    /// What happens while they are off does not fire later.
    Disable(trigger::switch::Args),
    Daemon(daemon::Args),
    /// The same as `lk daemon start`
    Start,
    /// The same as `lk daemon stop`. Runs go on
    Stop,
    App(app::Args),
    #[command(flatten)]
    Rules(rules::Command),
    Doctor(doctor::Args),
    Completions(completions::Args),
    Uninstall(uninstall::Args),
    #[command(name = control::KEEP_VERB, hide = true)]
    Keep(internal::keep::Args),
    #[command(name = baton_keeper::follower::FOLLOW_VERB, hide = true)]
    Follow(internal::follow::Args),
    #[command(name = baton_runs::self_test::VERB, hide = true)]
    SelfTest(internal::self_test::Args),
    #[command(name = baton_engine::TOOLS_VERB, hide = true)]
    Tools,
    #[command(name = baton::manual::VERB, hide = true)]
    Manual {
        share: PathBuf,
    },
}

impl Command {
    /// Whether this is a verb that only the person may use.
    fn decides(&self) -> bool {
        match self {
            Self::Run(_)
            | Self::Adopt(_)
            | Self::Check(_)
            | Self::Update(_)
            | Self::Approve(_)
            | Self::Deny(_)
            | Self::Answer(_)
            | Self::Steer(_)
            | Self::TakeOver(_)
            | Self::HandBack(_)
            | Self::Pause(_)
            | Self::Resume(_)
            | Self::Switch(_)
            | Self::Finish(_)
            | Self::Abort(_)
            | Self::Land(_)
            | Self::Pr(_)
            | Self::Follow(_)
            | Self::Clean(_)
            | Self::Uninstall(_)
            | Self::Rerun(_)
            | Self::Enable(_)
            | Self::Disable(_)
            | Self::Start
            | Self::Stop
            | Self::App(_) => true,
            Self::Trigger(args) => args.decides(),
            Self::Inbox(args) => args.clear,
            Self::Daemon(args) => args.decides(),
            Self::Rules(command) => command.decides(),
            Self::Runs(_)
            | Self::Status(_)
            | Self::Show(_)
            | Self::Logs(_)
            | Self::Diff(_)
            | Self::Path(_)
            | Self::Wait(_)
            | Self::Report(_)
            | Self::Workflows(_)
            | Self::Doctor(_)
            | Self::Completions(_)
            | Self::Keep(_)
            | Self::SelfTest(_)
            | Self::Manual { .. }
            | Self::Tools => false,
        }
    }
}

fn main() -> ExitCode {
    // These start for every tool call, git command or second, so they skip building the parser.
    match std::env::args_os().nth(1) {
        Some(verb) if verb == baton_engine::HOOK_VERB => internal::hook::run(),
        Some(verb) if verb == baton_engine::STATUS_VERB => internal::status_line::run(),
        Some(verb) if verb == saving::VERB => {
            baton_platform::Platform::NATIVE.use_regardless_of_variable();
            let served = saving::serve().context("could not save a working copy");
            baton::output::exit(served.map(|()| ExitCode::SUCCESS))
        }
        Some(verb) if verb == "__launch" => {
            baton::output::exit(launch::run(launch::Args::parse_from(std::env::args_os().skip(1))))
        }
        _ => baton::output::exit(dispatch(Cli::parse().command)),
    }
}

fn dispatch(command: Command) -> Result<ExitCode, Failure> {
    baton_platform::Platform::from_variable()?;
    let is_agents =
        agent::AgentClient::find().is_some() || std::env::var_os("MEMPROVE_RUN").is_some();
    if is_agents && command.decides() {
        return Err(Failure::new(
            "this command is the person's: it does not work inside a run or under `memprove run`",
        )
        .hint("ask the person to run it in a terminal of their own"));
    }
    match command {
        Command::Run(args) => run::run(args),
        Command::Adopt(args) => adopt::run(args),
        Command::Check(args) => check::run(args),
        Command::Update(args) => update::run(args),
        Command::Report(args) => report::run(args),
        Command::Runs(args) => runs::run(args),
        Command::Status(args) => status::run(args),
        Command::Show(args) => show::run(args),
        Command::Logs(args) => logs::run(args),
        Command::Diff(args) => diff::run(args),
        Command::Path(args) => path::run(args),
        Command::Wait(args) => wait::run(args),
        Command::Inbox(args) => inbox::run(args),
        Command::Approve(args) => approve::run(args),
        Command::Deny(args) => deny::run(args),
        Command::Answer(args) => answer::run(args),
        Command::Steer(args) => steer::run(args),
        Command::TakeOver(args) => take_over::run(args),
        Command::HandBack(args) => hand_back::run(args),
        Command::Pause(args) => pause::run(&args),
        Command::Resume(args) => resume::run(args),
        Command::Switch(args) => switch::run(args),
        Command::Finish(run) => stop::run(&run, Runs::finish),
        Command::Abort(run) => stop::run(&run, Runs::abort),
        Command::Land(args) => land::run(args),
        Command::Pr(args) => pr::run(args),
        Command::Follow(args) => internal::follow::run(args),
        Command::Clean(args) => clean::run(args),
        Command::Workflows(args) => workflows::run(args),
        Command::Daemon(args) => daemon::run(args),
        Command::Start => daemon::run(daemon::Args::START),
        Command::Stop => daemon::run(daemon::Args::STOP),
        Command::Trigger(args) => trigger::run(args),
        Command::Rerun(args) => rerun::run(args),
        Command::Enable(args) => trigger::switch::workflow(&args, true),
        Command::Disable(args) => trigger::switch::workflow(&args, false),
        Command::App(args) => app::run(args),
        Command::Rules(command) => rules::run(command),
        Command::Doctor(args) => doctor::run(args),
        Command::Completions(args) => completions::run(args, &Cli::command()),
        Command::Uninstall(args) => uninstall::run(args),
        Command::Keep(args) => internal::keep::run(args),
        Command::SelfTest(args) => internal::self_test::run(args),
        Command::Manual { share } => baton::manual::write(Cli::command(), "lk", &share),
        Command::Tools => internal::tools::run(),
    }
}
