//! The environment of the run's processes.

use std::ffi::OsString;

use baton_core::failure::{Context, Failure};
use baton_core::launch::Environment;
use baton_workspace::Workspace;

use super::Settings;
use crate::keep::context::RunContext;
use crate::keep::{inherited, ports};
use crate::{agent, launcher};

impl Settings {
    /// Drops the search paths that lead into the person's checkout, and says which they were.
    pub(super) fn drop_checkout_paths(&self, env: &mut Environment) -> Vec<String> {
        let checkouts = self.context.checkouts();
        checkouts.flat_map(|checkout| inherited::drop_paths_into(checkout, env)).collect()
    }

    /// What the run's processes get: the caller's environment, with the way to this keeper and to
    /// the `memprove` of the same release.
    pub fn engine_env(&self) -> Result<Environment, Failure> {
        let RunContext { files, programs, spec, .. } = &*self.context;
        let bin = files.agent_folder().join("bin");
        let link = bin.join("memprove");
        let failed = format!("could not create {}", link.display());
        std::fs::create_dir_all(&bin).context(&failed)?;
        if link.read_link().ok().as_ref() != Some(&programs.memprove) {
            let _ = std::fs::remove_file(&link);
            std::os::unix::fs::symlink(&programs.memprove, &link).context(&failed)?;
        }
        let mut env = self.env.clone();
        self.drop_checkout_paths(&mut env);
        let mut path = OsString::from(bin);
        path.extend([":", env.get("PATH").unwrap_or("/usr/bin:/bin")].map(OsString::from));
        env.set("PATH", path);
        env.set(agent::SOCKET_VARIABLE, files.agent_socket());
        env.set("BATON_RUN", spec.id.to_string());
        env.set("BATON_PROJECT", &spec.project.root);
        env.set("BATON_PORT", self.port()?.to_string());
        if let Some(traces) = self.context.git_traces() {
            // With the slash, git creates no file of that name once the folder is gone.
            env.set("GIT_TRACE2_EVENT", traces.join(""));
        }
        if let Some((key, value)) = Workspace::kept_out_setting(&self.context.spec.workdir) {
            let count: usize =
                env.get("GIT_CONFIG_COUNT").and_then(|n| n.parse().ok()).unwrap_or(0);
            env.set(&format!("GIT_CONFIG_KEY_{count}"), key);
            env.set(&format!("GIT_CONFIG_VALUE_{count}"), value);
            env.set("GIT_CONFIG_COUNT", (count + 1).to_string());
        }
        Ok(env)
    }

    fn port(&self) -> Result<u16, Failure> {
        if let Some(port) = self.port.get() {
            return Ok(*port);
        }
        let port = ports::claim(&self.context.home, self.context.spec.id)?;
        Ok(*self.port.get_or_init(|| port))
    }

    /// The environment of what the keeper runs for the agent.
    pub fn marked_env(&self) -> Result<Environment, Failure> {
        self.engine_env().map(|env| self.marked(env))
    }

    /// Lets [`launcher::kill_leftovers`] find the processes that get `env`.
    pub(super) fn marked(&self, mut env: Environment) -> Environment {
        launcher::mark(&self.context.files).put_on(&mut env);
        env
    }
}
