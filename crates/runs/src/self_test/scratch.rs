//! A home and a project in a temporary folder, which goes with all that still runs in it.

use std::fs;
use std::path::PathBuf;
use std::process::Command;

use baton_config::Home;
use baton_core::failure::{Context, Failure};
use baton_core::launch::Environment;
use baton_engine::self_test::SelfTest;
use baton_keeper::Programs;
use baton_platform::Platform;
use baton_platform::mark::Mark;
use baton_workspace::Workspace;
use tempfile::TempDir;

/// Starts a run without the self-test. The self-test's own runs have it too.
pub const SKIP_VARIABLE: &str = "BATON_SKIP_SELF_TEST";

/// All that is taken from the person's environment: what a program needs in order to start.
const KEPT: [&str; 7] =
    [Platform::VARIABLE, "LANG", "LC_ALL", "LD_LIBRARY_PATH", "NIX_LD", "PATH", "SHELL"];

const CONFIG: &str = "mux: { driver: none }\ninbox: { announce: off }\n";

pub struct Scratch {
    pub home: Home,
    pub project: PathBuf,
    pub env: Environment,
    lk: PathBuf,
    _folder: TempDir,
}

impl Scratch {
    pub fn create(
        adapter: &dyn SelfTest,
        persons: &Environment,
        model_url: &str,
    ) -> Result<Self, Failure> {
        let failed = "could not make a scratch project";
        // Inside a repository, the run would be one of that project's.
        let is_plain =
            |place: &PathBuf| Workspace::containing(place).is_ok_and(|it| !it.project().is_git());
        let place = [std::env::temp_dir(), "/tmp".into()].into_iter().find(is_plain);
        let place =
            place.ok_or_else(|| Failure::new("no temporary folder is outside a repository"))?;
        let folder =
            tempfile::Builder::new().prefix("baton-self-test").tempdir_in(place).context(failed)?;
        let root = folder.path().canonicalize().context(failed)?;
        let [user, project, temporary] = ["home", "project", "tmp"].map(|name| root.join(name));
        let home = Home::under(user);
        for folder in [&home.config, &project, &temporary] {
            fs::create_dir_all(folder).context(failed)?;
        }
        fs::write(home.config.join("config.yaml"), CONFIG).context(failed)?;

        let mut env = persons.clone();
        env.0.retain(|name, _| KEPT.iter().any(|kept| name == kept));
        Mark::new("HOME", &home.user).put_on(&mut env);
        env.set("TMPDIR", temporary);
        env.set("TERM", "xterm-256color");
        env.set(SKIP_VARIABLE, "1");
        // The model refuses to be a proxy, so nothing that heeds this leaves the machine.
        env.set("HTTPS_PROXY", model_url);
        env.set("NO_PROXY", "127.0.0.1");
        adapter.configure(&home.user, &project, model_url, &mut env).context(failed)?;
        Ok(Self { home, project, env, lk: Programs::locate()?.lk, _folder: folder })
    }

    pub fn lk(&self, args: &[&str]) -> Command {
        let mut command = Command::new(&self.lk);
        command.args(args).env_clear().envs(&self.env.0).current_dir(&self.project);
        command
    }
}

impl Drop for Scratch {
    fn drop(&mut self) {
        let _ = Mark::new("HOME", &self.home.user).kill_all();
    }
}
