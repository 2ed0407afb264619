//! The person's Claude Code, as one environment finds it.

use std::collections::BTreeSet;
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Duration;

use baton_core::failure::{Context, Failure};
use baton_core::ids::ConversationId;
use baton_core::launch::{Environment, Replacement, TerminalKind};
use baton_core::project::Project;
use baton_core::run::machine::WhichConversation;
use baton_core::run::{Message, Mode, Spec};
use baton_core::text;
use baton_process::{Finished, Limit};

use super::command::{self, Additions};
use super::files::{Files, status_folder};
use super::monitor::Monitor;
use super::other_hooks::OtherHooks;
use super::state::ClaudeConnection;
use super::surroundings::Surroundings;
use super::trial::{self, Trial, TrialAhead};
use super::versions::{self, OLDEST, REPORTS_HOOK_ASKS};
use super::{conversations, folders, login, managed, project_files};
use crate::check::Check;
use crate::traits::{FoundConversation, Installation, LaunchRequest, PreparedEngine, TrialRequest};

const VERSION_TIMEOUT: Duration = Duration::from_secs(30);

pub struct ClaudeInstallation {
    program: PathBuf,
    version: String,
    files: Files,
    trial_ahead: TrialAhead,
}

pub fn find_program(env: &Environment) -> Result<PathBuf, Failure> {
    crate::find_on_path("claude", env).ok_or_else(|| {
        Failure::new("Claude Code is not installed: there is no `claude` on PATH")
            .hint(format!("install it with `{}`", versions::install_command(None)))
    })
}

/// Runs `claude --version`, and returns its standard output followed by its standard error.
fn print_version(program: &Path, env: &Environment) -> io::Result<(Finished, String)> {
    let mut command = Command::new(program);
    command.arg("--version").env_clear().envs(&env.0);
    command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped());
    baton_process::run(command, &Limit::timeout(VERSION_TIMEOUT), |child| {
        let mut printed = Vec::new();
        if let Some((stdout, stderr)) = child.stdout.take().zip(child.stderr.take()) {
            let _ = stdout.chain(stderr).read_to_end(&mut printed);
        }
        String::from_utf8_lossy(&printed).into_owned()
    })
}

impl ClaudeInstallation {
    pub fn find(env: &Environment, home: &Path) -> Result<Self, Failure> {
        let program = find_program(env)?;
        let reinstall = format!("reinstall it with `{}`", versions::install_command(None));
        let (finished, printed) = print_version(&program, env)
            .context(format_args!("could not run {}", program.display()))
            .map_err(|failure| failure.hint(&reinstall))?;
        let version = printed.split_whitespace().next().unwrap_or_default().to_owned();
        if versions::numbers(&version).is_none() || !finished.status.success() {
            let said =
                finished.stopped.map_or_else(|| text::gist(&printed, 200), |why| why.to_string());
            let failure =
                Failure::new(format!("`{} --version` gave no version: {said}", program.display()));
            return Err(failure.hint(reinstall));
        }
        if versions::numbers(&version) < versions::numbers(OLDEST) {
            let failure =
                format!("Claude Code {version} is too old: Baton needs {OLDEST} or later");
            return Err(Failure::new(failure).hint("run `claude update`"));
        }
        Ok(Self {
            program,
            version,
            files: Files::of(env, home),
            trial_ahead: TrialAhead::default(),
        })
    }
}

impl Installation for ClaudeInstallation {
    fn program(&self) -> &Path {
        &self.program
    }

    fn version(&self) -> &str {
        &self.version
    }

    fn can_resume(&self, conversation: ConversationId) -> bool {
        self.files.has_transcript(conversation)
    }

    fn forgotten(&self, conversation: ConversationId, read: &[Message]) -> Vec<Message> {
        self.files.missing_messages(conversation, read)
    }

    fn saved_cost(&self, conversation: ConversationId) -> Option<f64> {
        self.files.saved_cost(conversation)
    }

    fn conversations<'a>(&self, top: &'a Path) -> Box<dyn Iterator<Item = FoundConversation> + 'a> {
        Box::new(conversations::started_in(top, self.files.transcripts()))
    }

    fn notice(&self, project: &Project) -> Option<String> {
        (!self.files.trusts(project)).then(|| {
            "Claude Code will first ask whether you trust this folder. That is yours to answer, \
             and its default is to exit."
                .into()
        })
    }

    fn project_files(
        &self,
        top: &Path,
        subfolder: Option<&Path>,
        listed: &BTreeSet<PathBuf>,
    ) -> BTreeSet<PathBuf> {
        crate::project_files::find(
            &project_files::LAYOUT,
            top,
            subfolder,
            listed,
            &self.files.folder,
        )
    }

    fn written_paths(&self, env: &Environment, project: &Project) -> Vec<PathBuf> {
        folders::written(&self.files, env, project)
    }

    fn weaknesses(&self, spec: &Spec) -> Vec<String> {
        let version = &self.version;
        let misses_asks = spec.mode == Mode::Headless
            && versions::numbers(version) < versions::numbers(REPORTS_HOOK_ASKS);
        let checkout = spec.worktree.as_ref().map(|worktree| &worktree.checkout);
        let tops = checkout.into_iter().chain([&spec.project.root, &spec.workdir]);
        let folders = tops.flat_map(|top| {
            [top.clone()].into_iter().chain(spec.subfolder().map(|folder| top.join(folder)))
        });
        let hook = misses_asks.then(|| OtherHooks::of(folders, &self.files.folder).on_calls());
        Vec::from_iter(hook.flatten().map(|hook| {
            format!(
                "Claude Code {version} does not tell a headless run when a hook answers \"ask\", so \
                 a call that {hook} asks about runs if Baton's policy allows it. A hook's \"deny\" \
                 holds. Update to {REPORTS_HOOK_ASKS} or later, or give the policy an `ask-first` rule"
            )
        }))
    }

    fn checks(&self, env: &Environment) -> Vec<Check> {
        let login = Check::new("login", login::check(&self.program, &self.files, env));
        let managed = managed::check(&self.files.folder).map(|found| Check::new("managed", found));
        [login].into_iter().chain(managed).collect()
    }

    fn try_ahead(&self, request: &TrialRequest<'_>) {
        self.trial_ahead.make(&self.program, &self.files, request);
    }

    fn launch(&self, request: LaunchRequest<'_>) -> Result<PreparedEngine, Failure> {
        let (start, statuses) = (request.start, status_folder(request.status));
        let headless = start.terminal_kind == TerminalKind::Headless;
        let Trial { gate, additions } = if headless {
            Trial { gate: Ok(()), additions: Additions::Plugin { wraps_hooks: true } }
        } else {
            let LaunchRequest { programs, ref env, agent_folder, limit, .. } = request;
            let request = TrialRequest { start, programs, env, agent_folder, limit };
            let ahead = self.trial_ahead.take(&request);
            ahead.map_or_else(|| trial::run(&self.program, &self.files, &request), Ok)?
        };
        let surroundings = Surroundings::of(&request.run.spec, &self.files, &request.env);
        let mut launch = command::build(&self.program, request, additions, surroundings);
        if let Some(sandbox) = &mut launch.sandbox {
            let replacement = Replacement { target: self.files.statuses(), with: statuses.clone() };
            for folder in [&replacement.target, &replacement.with] {
                std::fs::create_dir_all(folder)
                    .context(format_args!("could not create {}", folder.display()))?;
            }
            sandbox.replaced.push(replacement);
        }
        let workdir = launch.cwd.clone();
        let connection = if headless {
            ClaudeConnection::headless(workdir)
        } else {
            let mut monitor = Monitor::new(statuses);
            if let WhichConversation::Resume(id) | WhichConversation::New { id: Some(id), .. } =
                start.conversation
                && gate.is_ok()
            {
                monitor.await_hook(id, self.files.projects());
            }
            ClaudeConnection::new(workdir, Some(monitor), start.prompt.is_some())
        };
        Ok(PreparedEngine { launch, connection: Box::new(connection), gate_trial: gate })
    }
}
