//! The surroundings of a run: its environment, config, policy, sandbox and working copy.

mod confined;
mod engine;

use std::cell::OnceCell;
use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;

use baton_config::{Config, Gate, GateContext, Home, RunFiles};
use baton_core::failure::Failure;
use baton_core::launch::{Environment, FloorLevel};
use baton_core::record::Digest;
use baton_core::run::machine::EngineSettings;
use baton_core::run::{Holder, Spec};
use baton_tasks::Store;
use baton_workspace::{Direct, Workspace};

use super::inherited;
use crate::Programs;
use crate::engine::Claude;
use crate::sandbox::{Sandbox, Unavailable};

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
        let job = GateContext { workdir: spec.workdir.clone(), workflow, tags, env: &env };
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

    pub fn engine_settings(&self) -> EngineSettings {
        let floor = if self.sandbox.is_ok() { FloorLevel::Kernel } else { FloorLevel::Gate };
        let Config { idle_timeout, stall_timeout, .. } = self.config;
        EngineSettings { floor, accepts_conversation_id: true, idle_timeout, stall_timeout }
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
}
