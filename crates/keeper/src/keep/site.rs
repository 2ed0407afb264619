//! The surroundings of a run: its environment, config, policy, sandbox and working copy.

use std::cell::OnceCell;
use std::collections::BTreeMap;
use std::ffi::OsString;
use std::path::PathBuf;
use std::process::Command;
use std::sync::Arc;

use baton_config::{Config, Gate, Home, Job, RunFiles};
use baton_core::failure::{Context, Failure};
use baton_core::launch::{Environment, FloorLevel, Launch, Replacement, Seat, Walls};
use baton_core::record::Digest;
use baton_core::run::machine::{Equipment, Start};
use baton_core::run::{Holder, Run, Spec};
use baton_tasks::Store;
use baton_workspace::{Direct, Runner, Workspace};

use super::inherited;
use crate::engine::{Claude, Dialogue};
use crate::sandbox::{self, Sandbox, Unavailable};
use crate::{Programs, agent, launcher};

pub struct Site {
    pub home: Home,
    pub files: RunFiles,
    pub spec: Spec,
    pub programs: Programs,
    pub env: Environment,
    /// `env` as it came, with what no process of the run may have.
    callers_env: Environment,
    /// Whether `env` came with an order that starts an engine, and not from whichever command
    /// happened to start this keeper.
    pub env_is_given: bool,
    pub config: Config,
    pub gate: Gate,
    /// Why no agent may start: config or policy could not be read, and the floor stands alone.
    broken: Option<Failure>,
    /// Where the run's Task is on a team's server.
    store: Option<Result<Store, Failure>>,
    sandbox: Result<Sandbox, Unavailable>,
    fingerprint: BTreeMap<PathBuf, Digest>,
    claude: OnceCell<Claude>,
    workspace: OnceCell<Workspace>,
}

impl Site {
    pub fn new(home: Home, spec: Spec, env: Environment) -> Result<Self, Failure> {
        Ok(Self::load(home, spec, Programs::locate()?, env))
    }

    /// Reads config and policy as they are now. They then stay as they are until the next time.
    pub fn reload(&mut self, env: Option<Environment>) {
        let env = env.unwrap_or_else(|| self.callers_env.clone());
        *self = Self::load(self.home.clone(), self.spec.clone(), self.programs.clone(), env);
        self.env_is_given = true;
    }

    fn load(home: Home, spec: Spec, programs: Programs, mut env: Environment) -> Self {
        let checkout =
            Workspace::at(spec.project.clone(), spec.project.root.clone(), Arc::new(Direct));
        let store = spec.shared_ledger.then(|| Store::locate(&home, &checkout, &env));
        let callers_env = env.clone();
        inherited::drop_callers_own(&mut env);
        env.set("PWD", &spec.workdir);
        let workflow = spec.workflow.as_ref();
        let tags = workflow.map(|workflow| workflow.tags.clone()).unwrap_or_default();
        let workflow = workflow.map(|workflow| workflow.name.clone());
        let job = Job { workdir: spec.workdir.clone(), workflow, tags, env: &env };
        let mut broken = None;
        let config = Config::load(&home, &spec.project).unwrap_or_else(|error| {
            broken = Some(error.into());
            Config::default()
        });
        let gate = Gate::load(&home, &spec.project, job.clone()).unwrap_or_else(|error| {
            broken = Some(error.into());
            Gate::floor_only(&home, &spec.project, job)
        });
        Self {
            files: home.run(spec.id),
            store,
            callers_env,
            sandbox: Sandbox::probe(&env),
            fingerprint: gate.fingerprint(),
            env_is_given: false,
            claude: OnceCell::new(),
            workspace: OnceCell::new(),
            home,
            spec,
            programs,
            env,
            config,
            gate,
            broken,
        }
    }

    pub fn equipment(&self) -> Equipment {
        let floor = if self.sandbox.is_ok() { FloorLevel::Kernel } else { FloorLevel::Gate };
        let Config { idle_timeout, stall_timeout, .. } = self.config;
        Equipment { floor, idle_timeout, stall_timeout }
    }

    /// `None` for a local Task. One that is on a server never falls back to the local ledger.
    pub fn shared_store(&self) -> Result<Option<Store>, Failure> {
        match self.store.clone().transpose()? {
            Some(store) if !store.is_shared() => Err(Failure::new(format!(
                "the Task of {} is on a team's server, and nothing here says where that is",
                self.spec.id
            ))
            .hint("set MEMPROVE_LEDGER_URL, or `ledger.url` in your config")),
            store => Ok(store),
        }
    }

    /// Whether an engine may start for `driver`.
    pub fn admits(&self, driver: Holder) -> Result<(), Failure> {
        if let Some(broken) = self.broken.as_ref().filter(|_| driver == Holder::Agent) {
            return Err(broken.clone());
        }
        if driver == Holder::Agent {
            self.shared_store()?;
        }
        match &self.sandbox {
            Err(unavailable) if self.config.require_kernel => {
                let refusal =
                    "`floor.require_kernel` is set, and the kernel can't hold the floor here";
                Err(Failure::caused(refusal, unavailable).hint(unavailable.fix()))
            }
            _ => Ok(()),
        }
    }

    pub fn warnings(&self) -> Vec<String> {
        let weak_floor = self.sandbox.as_ref().err().map(|unavailable| {
            format!("the gate alone holds the floor, since {unavailable}; {}", unavailable.fix())
        });
        let dropped = self.own_code_only(&mut self.env.clone());
        let dropped = (!dropped.is_empty()).then(|| {
            format!(
                "so that the run tests its own code and not your checkout's, it goes without {}",
                dropped.join(", ")
            )
        });
        self.config
            .warnings
            .iter()
            .chain(self.gate.warnings())
            .cloned()
            .chain(weak_floor)
            .chain(dropped)
            .collect()
    }

    /// A checkout that holds the home folder holds all of the person's tools too.
    fn own_code_only(&self, env: &mut Environment) -> Vec<String> {
        let checkouts = self
            .spec
            .worktree
            .iter()
            .flat_map(|worktree| [&self.spec.project.root, &worktree.checkout]);
        let checkouts = checkouts.filter(|checkout| !self.home.user.starts_with(checkout));
        checkouts.flat_map(|checkout| inherited::drop_ways_into(checkout, env)).collect()
    }

    /// A note about protected files that have changed since they were last looked at.
    pub fn unapproved_changes(&mut self) -> Option<String> {
        let before = std::mem::replace(&mut self.fingerprint, self.gate.fingerprint());
        let gone = before.keys().filter(|path| !self.fingerprint.contains_key(*path));
        let other = self.fingerprint.iter().filter(|(path, now)| before.get(*path) != Some(now));
        let changed: Vec<_> =
            gone.chain(other.map(|(path, _)| path)).map(|p| p.to_string_lossy()).collect();
        (!changed.is_empty()).then(|| {
            format!(
                "A protected file changed without an approval while the run was live: {}. If that \
                 was not you, check it. The run keeps the policy that it started with.",
                changed.join(", ")
            )
        })
    }

    pub fn accept_changes(&mut self) {
        self.fingerprint = self.gate.fingerprint();
    }

    pub fn claude(&self) -> Result<&Claude, Failure> {
        if let Some(claude) = self.claude.get() {
            return Ok(claude);
        }
        let claude = Claude::find(&self.env, &self.home.user)?;
        Ok(self.claude.get_or_init(|| claude))
    }

    fn walls(&self) -> Result<Option<Walls>, Failure> {
        let plan = sandbox::Plan {
            home: &self.home,
            project: &self.spec.project,
            workdir: &self.spec.workdir,
            files: &self.files,
            protected: self.gate.protected(),
            env: &self.env,
        };
        let walls = self.sandbox.is_ok().then(|| sandbox::walls(&plan)).transpose();
        walls.context("could not prepare the floor's sandbox")
    }

    /// The run's workdir. Its git runs in the sandbox, since the agent can write filters and hooks.
    pub fn workspace(&self) -> Result<Workspace, Failure> {
        if let Some(workspace) = self.workspace.get() {
            return Ok(workspace.clone());
        }
        let workspace = self.workspace_at(self.spec.workdir.clone())?;
        Ok(self.workspace.get_or_init(|| workspace).clone())
    }

    pub fn checkout(&self) -> Result<Workspace, Failure> {
        self.workspace_at(self.spec.project.root.clone())
    }

    fn workspace_at(&self, top: PathBuf) -> Result<Workspace, Failure> {
        let runner = Arc::new(self.confined(self.env.clone())?);
        Ok(Workspace::at(self.spec.project.clone(), top, runner)
            .with_manifests(self.home.state.join("manifests")))
    }

    fn confined(&self, env: Environment) -> Result<Confined, Failure> {
        Ok(Confined { sandbox: self.sandbox.as_ref().ok().cloned().zip(self.walls()?), env })
    }

    /// A shell line in the workdir, as confined as the agent's own. [`launcher::sweep`] ends what
    /// it leaves behind.
    pub fn shell(&self, line: &str) -> Result<Command, Failure> {
        self.admits(Holder::Agent)?;
        let mut command = self.confined(self.engine_env()?)?.command("sh");
        command.args(["-c", "--", line]).current_dir(&self.spec.workdir);
        command.env(launcher::MARKER, &self.files.folder);
        Ok(command)
    }

    /// Creates the worktree, or brings back one that was deleted, with its branch if need be.
    pub fn ensure_workdir(&self, run: &Run) -> Result<(), Failure> {
        let workdir = &self.spec.workdir;
        match &self.spec.worktree {
            Some(worktree) => {
                let last = run.last_commit.as_ref().unwrap_or(&worktree.base);
                self.checkout()?.add_worktree(workdir, &worktree.branch, last)?;
            }
            None => {
                _ = workdir
                    .read_dir()
                    .context(format_args!("could not open {}", workdir.display()))?
            }
        }
        Ok(())
    }

    /// What the run's processes get: the caller's environment, with the way to this keeper and to
    /// the `memprove` of the same release.
    pub fn engine_env(&self) -> Result<Environment, Failure> {
        let bin = self.files.agent_folder().join("bin");
        let link = bin.join("memprove");
        let failed = format!("could not create {}", link.display());
        std::fs::create_dir_all(&bin).context(&failed)?;
        if link.read_link().ok().as_ref() != Some(&self.programs.memprove) {
            let _ = std::fs::remove_file(&link);
            std::os::unix::fs::symlink(&self.programs.memprove, &link).context(&failed)?;
        }
        let mut env = self.env.clone();
        self.own_code_only(&mut env);
        let mut path = OsString::from(bin);
        path.extend([":", env.get("PATH").unwrap_or("/usr/bin:/bin")].map(OsString::from));
        env.set("PATH", path);
        env.set(agent::SOCKET_VARIABLE, self.files.agent_socket());
        Ok(env)
    }

    /// All that a launcher needs in order to start the engine.
    pub fn launch(&self, run: &Run, start: &Start) -> Result<(Launch, Dialogue), Failure> {
        self.admits(start.driver)?;
        let claude = self.claude()?;
        self.ensure_workdir(run)?;
        let mut launch = claude.launch(run, start, &self.programs, self.engine_env()?);
        launch.walls = self.walls()?;
        if let Some(walls) = &mut launch.walls {
            let statuses =
                Replacement { target: claude.status_folder(), with: self.own_statuses() };
            for folder in [&statuses.target, &statuses.with] {
                std::fs::create_dir_all(folder)
                    .context(format_args!("could not create {}", folder.display()))?;
            }
            walls.replaced.push(statuses);
        }
        let dialogue = match start.seat {
            Seat::Headless => Dialogue::headless(self.spec.workdir.clone()),
            Seat::Here | Seat::Pane(_) => self.dialogue_in_terminal(start.prompt.is_some()),
        };
        Ok((launch, dialogue))
    }

    fn own_statuses(&self) -> PathBuf {
        self.files.folder.join("statuses")
    }

    pub fn dialogue_in_terminal(&self, launch_prompt: bool) -> Dialogue {
        let shared =
            self.claude().ok().filter(|_| self.sandbox.is_err()).map(Claude::status_folder);
        let statuses = shared.unwrap_or_else(|| self.own_statuses());
        Dialogue::in_terminal(self.spec.workdir.clone(), statuses, launch_prompt)
    }
}

struct Confined {
    sandbox: Option<(Sandbox, Walls)>,
    env: Environment,
}

impl Runner for Confined {
    fn command(&self, program: &str) -> Command {
        let mut command = match &self.sandbox {
            Some((sandbox, walls)) => sandbox.command(walls, program.as_ref()),
            None => Command::new(program),
        };
        command.env_clear().envs(&self.env.0);
        command
    }
}
