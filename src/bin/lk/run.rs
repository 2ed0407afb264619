//! `lk run`

use std::path::PathBuf;
use std::process::ExitCode;

use baton::output;
use baton_core::failure::Failure;
use baton_core::forge::IssueNumber;
use baton_core::ids::{EngineId, TaskNumber};
use baton_core::run::{CheckOptions, Mode, OnAsk, PullRequestOptions};
use baton_runs::{EngineOptions, EngineRequest, NewRun, Origin, Runs, Setting};

use crate::model::{ModelArgs, engine_names, fallback_names};
use crate::{console, prompt, render, wait};

/// Start a run, and follow it until it ends
///
/// The agent works in a worktree and on a branch of its own, or in place in a plain folder. The
/// run's id is the first line of output. Ctrl-C, or closing the terminal, stops the following and
/// not the run. Exits as `lk wait` does.
#[derive(clap::Args)]
pub struct Args {
    /// A file of .loopkeep/workflows/, by name. Options override what it sets
    #[arg(conflicts_with = "prompt", required_unless_present_any = ["prompt", "task", "issue"])]
    workflow: Option<String>,
    #[command(flatten)]
    options: Options,
    /// Take this issue of the project's forge as the goal. `-p` adds to it
    #[arg(long, value_name = "N", value_parser = issue_number)]
    issue: Option<IssueNumber>,
    /// Start from this commit, and not from HEAD. A remote's branch is fetched first
    #[arg(long, value_name = "REF", conflicts_with = "dirty")]
    from: Option<String>,
    /// Start from the checkout as it is, with uncommitted and untracked files
    #[arg(long)]
    dirty: bool,
    /// Queue the run, and start it from the work of this one once that completes
    #[arg(long, value_name = "RUN", conflicts_with_all = ["from", "dirty", "task"])]
    after: Option<String>,
}

#[derive(clap::Args)]
pub struct Options {
    /// What the agent is to do. `-` reads it from standard input
    #[arg(short, long, allow_hyphen_values = true)]
    prompt: Option<String>,
    /// Complete only when this shell line passes, and recover from failures on the way
    #[arg(long, value_name = "CMD", conflicts_with = "attended")]
    until: Option<String>,
    /// Recover from failures and wait out usage limits, even with no check
    #[arg(long, conflicts_with = "attended")]
    recover: bool,
    /// More files that decide the check, and so count as you last had them. Can be repeated
    #[arg(long, value_name = "GLOB", value_parser = glob)]
    protect: Vec<String>,
    /// Files that the run may change, although they look like tests. Can be repeated
    #[arg(long, value_name = "GLOB", value_parser = glob)]
    unprotect: Vec<String>,
    /// Count the check's tests in this JUnit report, which it writes; from the project's top
    #[arg(long, value_name = "FILE")]
    junit: Option<PathBuf>,
    /// Commit this handed-over file, although it looks like a credential. Can be repeated
    #[arg(long, value_name = "PATH", value_parser = path_from_top)]
    commit_credential: Vec<String>,
    /// Continue this Task, by default from its last checkpoint commit
    #[arg(long, value_name = "N")]
    task: Option<TaskNumber>,
    /// Open a pull request when the run completes: a draft, unless its proof is confirmed
    #[arg(long)]
    pr: bool,
    /// Then follow that pull request, as `lk pr --follow` does
    #[arg(long, requires = "pr")]
    follow: bool,
    /// Run with nobody at the keyboard (the default)
    #[arg(long)]
    headless: bool,
    /// Run in a pane, where it is your turn whenever the agent stops
    #[arg(long, conflicts_with = "headless")]
    attended: bool,
    /// Return as soon as the run has started
    #[arg(long)]
    detach: bool,
    /// A name to use for RUN, and for its pane
    #[arg(long)]
    name: Option<String>,
    /// The agent program. Default: `engine.id` in the config, else the first that is installed
    #[arg(long, value_parser = engine_names(), ignore_case = true)]
    engine: Option<EngineId>,
    /// Switch to this engine, and back, on a usage limit or a lasting outage. It gets your code too
    #[arg(long, value_name = "ENGINE", value_parser = fallback_names(), ignore_case = true)]
    fallback: Option<Setting<EngineId>>,
    #[command(flatten)]
    model: ModelArgs,
    /// A limit: time=2h, steps=500, tokens=2000000 or cost=5, in dollars. Can be repeated
    #[arg(long, value_name = "KEY=VALUE")]
    budget: Vec<String>,
    /// What becomes of a call that needs your approval. Default: wait
    #[arg(long, value_enum)]
    on_ask: Option<Asking>,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Asking {
    /// It waits in the inbox
    Wait,
    /// It is refused, and the agent goes on
    Deny,
}

fn glob(glob: &str) -> Result<String, String> {
    baton_checks::check_glob(glob).map(|()| glob.to_owned())
}

fn issue_number(text: &str) -> Result<IssueNumber, &'static str> {
    text.trim()
        .trim_start_matches('#')
        .parse()
        .map_err(|_| "expected an issue's number, such as 12")
}

/// A path as git lists it from the project's top.
pub fn path_from_top(path: &str) -> Result<String, &'static str> {
    let parts: Vec<_> = path.split('/').filter(|part| !matches!(*part, "" | ".")).collect();
    let is_inside = !parts.is_empty() && !path.starts_with('/') && !parts.contains(&"..");
    is_inside.then(|| parts.join("/")).ok_or("expected a file's path from the project's top")
}

pub fn run(args: Args) -> Result<ExitCode, Failure> {
    let mut runs = console::open()?;
    let new = args.workflow.map(|name| runs.workflow(&name)).transpose()?.unwrap_or_default();
    let after = args.after.map(|name| runs.find(&name)).transpose()?;
    let origin = (args.from.map(Origin::Revision))
        .or(args.dirty.then_some(Origin::Dirty))
        .or(after.map(|run| Origin::After(run.id)));
    args.options
        .start(runs, NewRun { origin: origin.unwrap_or(new.origin), issue: args.issue, ..new })
}

impl Options {
    /// Starts `new`, with these options overriding its own.
    pub fn start(self, mut runs: Runs, new: NewRun) -> Result<ExitCode, Failure> {
        let until = self.until.or(new.until);
        let has_options =
            !self.protect.is_empty() || !self.unprotect.is_empty() || self.junit.is_some();
        // The parser can't tell, since a workflow may give the check.
        if has_options && until.is_none() {
            let message =
                "`--protect`, `--unprotect` and `--junit` need a check: add `--until CMD`\n";
            clap::Error::raw(clap::error::ErrorKind::MissingRequiredArgument, message).exit();
        }
        let check = CheckOptions {
            protect: [new.check.protect, self.protect].concat(),
            unprotect: [new.check.unprotect, self.unprotect].concat(),
            junit: self.junit.or(new.check.junit),
            ..new.check
        };
        let mode =
            self.attended.then_some(Mode::Attended).or(self.headless.then_some(Mode::Headless));
        let command = EngineOptions {
            fallback: self.fallback.unwrap_or_default(),
            ..EngineOptions::new(self.engine, self.model.into())
        };
        let pull_request = new.pull_request.or(self.pr.then(PullRequestOptions::default));
        let outcome = runs.start(NewRun {
            pull_request: pull_request
                .map(|it| PullRequestOptions { follow: it.follow || self.follow, ..it }),
            prompt: prompt::resolve(self.prompt)?.or(new.prompt),
            credentials: self.commit_credential,
            task: self.task,
            until,
            check,
            recover: self.recover,
            name: self.name.or(new.name),
            mode: mode.unwrap_or(new.mode),
            engine: EngineRequest { command, ..new.engine },
            budget: [new.budget, self.budget].concat(),
            on_ask: match self.on_ask {
                Some(Asking::Wait) => OnAsk::Wait,
                Some(Asking::Deny) => OnAsk::Deny,
                None => new.on_ask,
            },
            detach: self.detach,
            ..new
        })?;
        let id = outcome.run.spec.id;
        if outcome.was_here {
            let ended = runs.follow(id, None, |_, _| ())?;
            return wait::report(&runs, ended, id);
        }
        output::progress(render::run::started(&outcome.run));
        console::point_to_pane(&outcome);
        if self.detach {
            output::progress(format_args!("`lk logs -f {id}` follows it."));
            return Ok(ExitCode::SUCCESS);
        }
        let meanwhile = match outcome.run.queued {
            Some(_) => format!("stays queued. `lk abort {id}` cancels it"),
            None => format!("goes on. `lk take-over {id}` lets you step in"),
        };
        output::progress(format_args!("Ctrl-C stops following; the run {meanwhile}."));
        wait::follow(&mut runs, id, 0)
    }
}
