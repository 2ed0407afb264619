//! A run's environment, config, policy and sandbox: built whole, and never changed afterwards.

mod confined;
mod environment;
mod project_tools;

use std::path::PathBuf;
use std::sync::{Arc, OnceLock};

use baton_config::{Config, Gate, GateContext};
use baton_core::failure::Failure;
use baton_core::ids::{EngineId, PerEngine};
use baton_core::launch::{Environment, FloorLevel};
use baton_core::run::Holder;
use baton_core::run::machine::EngineSettings;
use baton_engine::{Engine, Installation, StatusFolder};
use baton_tasks::Store;
use baton_workspace::Workspace;

pub use self::confined::Shell;
use super::context::RunContext;
use super::inherited;
use crate::sandbox::{Sandbox, Unavailable};

pub struct Settings {
    pub context: Arc<RunContext>,
    pub env: Environment,
    /// `env` as it came, with what no process of the run may have.
    callers_env: Environment,
    /// Whether `env` came with an order that starts an engine, and not from whichever command
    /// happened to start this keeper.
    pub env_is_given: bool,
    pub config: Config,
    pub gate: Gate,
    /// Why no agent may start: config or policy could not be read, and only the floor applies.
    load_failure: Option<Failure>,
    /// `None` unless the run's Task is on a team's server.
    store: Option<Result<Store, Failure>>,
    sandbox: Result<Sandbox, Unavailable>,
    private_status_folder: PathBuf,
    installations: PerEngine<OnceLock<Arc<dyn Installation>>>,
    workspace: OnceLock<Workspace>,
    port: OnceLock<u16>,
}

impl Settings {
    /// New settings from config and policy as they are now, and from `env` or else the present one.
    pub fn reload(&self, env: Option<Environment>) -> Self {
        let env = env.unwrap_or_else(|| self.callers_env.clone());
        Self { env_is_given: true, ..Self::load(self.context.clone(), env) }
    }

    pub fn load(context: Arc<RunContext>, mut env: Environment) -> Self {
        let RunContext { home, spec, files, .. } = &*context;
        let checkout = context.unconfined_checkout();
        let store = spec.shared_ledger.then(|| Store::locate(home, &checkout, &env));
        let callers_env = env.clone();
        inherited::drop_callers_own(&mut env);
        env.set("PWD", &spec.workdir);
        let run = GateContext::of_run(spec, &env);
        let branch = spec.worktree.as_ref().map(|worktree| worktree.branch.clone());
        let mut load_failure = None;
        let config = Config::load(home, &spec.project).unwrap_or_else(|error| {
            load_failure = Some(error.into());
            Config::default()
        });
        let gate = Gate::load(home, &spec.project, run.clone()).unwrap_or_else(|error| {
            load_failure = Some(error.into());
            Gate::floor_only(home, &spec.project, run)
        });
        let gate = gate.on_branch(branch).in_subfolder(spec.subfolder());
        Self {
            store,
            callers_env,
            sandbox: Sandbox::probe(&env),
            private_status_folder: files.folder.join("statuses"),
            env_is_given: false,
            installations: PerEngine::default(),
            workspace: OnceLock::new(),
            port: OnceLock::new(),
            context,
            env,
            config,
            gate,
            load_failure,
        }
    }

    pub fn engine(&self, id: EngineId) -> &'static dyn Engine {
        (self.context.engines)(id)
    }

    pub fn for_engine(&self) -> EngineSettings {
        let capabilities = |id| self.engine(id).capabilities();
        EngineSettings {
            floor: if self.sandbox.is_ok() { FloorLevel::Kernel } else { FloorLevel::Gate },
            accepts_conversation_id: PerEngine::from_fn(|id| {
                capabilities(id).accepts_conversation_id
            }),
            reports_cost: PerEngine::from_fn(|id| capabilities(id).reports_cost),
            confirms: self.config.confirm,
            idle_timeout: self.config.idle_timeout,
            stall_timeout: self.config.stall_timeout,
        }
    }

    /// `None` for a local Task. One that is on a server never falls back to the local ledger.
    pub fn shared_store(&self) -> Result<Option<Store>, Failure> {
        match self.store.clone().transpose()? {
            Some(store) if !store.is_shared() => Err(Failure::new(format!(
                "the Task of {} is on a team's server, and nothing here says where that is",
                self.context.spec.id
            ))
            .hint("set MEMPROVE_LEDGER_URL, or `ledger.url` in your config")),
            store => Ok(store),
        }
    }

    /// Fails unless an engine may start for `driver` under these settings.
    pub fn validate(&self, driver: Holder) -> Result<(), Failure> {
        if driver == Holder::Agent {
            self.load_failure.clone().map_or(Ok(()), Err)?;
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
        let dropped = self.drop_checkout_paths(&mut self.env.clone());
        let dropped = (!dropped.is_empty()).then(|| {
            format!(
                "so that the run tests its own code and not your checkout's, it goes without {}",
                dropped.join(", ")
            )
        });
        let in_files = self.config.warnings.iter().chain(self.gate.warnings()).cloned();
        in_files.chain(weak_floor).chain(dropped).collect()
    }

    /// The first call runs the engine's program, so only jobs may make it.
    pub fn installation(&self, id: EngineId) -> Result<&dyn Installation, Failure> {
        if let Some(installation) = self.installations[id].get() {
            return Ok(&**installation);
        }
        let found = self.engine(id).find(&self.env, &self.context.home.user)?;
        Ok(&**self.installations[id].get_or_init(|| found))
    }

    pub fn status_folder(&self) -> StatusFolder<'_> {
        match self.sandbox {
            Ok(_) => StatusFolder::Private(&self.private_status_folder),
            Err(_) => StatusFolder::Shared { env: &self.env, home: &self.context.home.user },
        }
    }
}
