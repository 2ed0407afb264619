//! Reading config, policy and workflow files, on a real file system.

mod files;
mod forge_triggers;
mod layers;
mod named_policies;
mod tools_and_outputs;
mod workflow_limits;
mod workflows;

use std::fs;
use std::path::PathBuf;

use baton_config::{Gate, GateContext, Home, TrustReview};
use baton_core::call::{Action, ToolCall, ToolName};
use baton_core::launch::Environment;
use baton_core::project::{Project, ProjectKey};

const PERSONAL: &str = "~/.config/loopkeep/policy.yaml";
const PROJECT: &str = "~/shop/.loopkeep/policy.yaml";
const LOCAL: &str = "~/shop/.loopkeep/policy.local.yaml";

/// A scratch home with the project `~/shop`. No line that is judged here is ever run.
struct Fixture {
    home: Home,
    project: Project,
    workdir: PathBuf,
    _scratch: tempfile::TempDir,
}

impl Fixture {
    /// A run in a worktree.
    fn new() -> Self {
        let scratch = tempfile::tempdir().unwrap();
        let user = scratch.path().canonicalize().unwrap().join("a home");
        let worktrees = user.join(".local/share/baton/worktrees");
        let project =
            Project { key: ProjectKey("shop".into()), root: user.join("shop"), git_dir: None };
        let workdir = worktrees.join("1");
        let home = Home {
            config: user.join(".config/loopkeep"),
            state: user.join(".local/state/baton"),
            worktrees,
            user,
        };
        let fixture = Self { home, project, workdir, _scratch: scratch };
        for file in [
            PERSONAL,
            PROJECT,
            "~/.local/state/baton/ledger.db",
            "~/shop/.git/HEAD",
            "~/shop/src/a.rs",
            "src/a.rs",
            ".loopkeep/policy.yaml",
            ".git",
        ] {
            fixture.write(file, "");
        }
        fixture
    }

    fn path(&self, path: &str) -> PathBuf {
        path.strip_prefix("~/")
            .map_or_else(|| self.workdir.join(path), |rest| self.home.user.join(rest))
    }

    fn write(&self, path: &str, content: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(path).parent().unwrap()).unwrap();
        fs::write(self.path(path), content).unwrap();
    }

    fn link(&self, path: &str, target: &str) {
        std::os::unix::fs::symlink(self.path(target), self.path(path)).unwrap();
    }

    fn trust(&self) {
        TrustReview::open(&self.home, &self.project).unwrap().accept(&self.home).unwrap();
    }

    fn load(&self) -> Result<Gate, baton_config::Error> {
        let mut env = Environment::default();
        env.set("XDG_STATE_HOME", self.path("~/.local/state"));
        let run = GateContext {
            workdir: self.workdir.clone(),
            workflow: Some("nightly".into()),
            tags: vec!["deps".into()],
            env: &env,
        };
        Gate::load(&self.home, &self.project, run)
    }

    fn gate(&self) -> Gate {
        self.load().unwrap()
    }

    fn call(&self, tool: &str, action: Action) -> ToolCall {
        ToolCall { tool: ToolName(tool.into()), cwd: self.workdir.clone(), action }
    }

    fn bash(&self, line: &str) -> ToolCall {
        self.call("bash", Action::Shell { command: line.into() })
    }
}
