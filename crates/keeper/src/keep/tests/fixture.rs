//! A scratch repository and home with one run, whose keepers are threads of the test.

use std::io::BufReader;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::mpsc::{self, Receiver, Sender};
use std::time::Duration;

use baton_config::Home;
use baton_core::failure::Failure;
use baton_core::ids::{CommitId, RunId, StreamId};
use baton_core::launch::Environment;
use baton_core::run::wire::{Greeting, Order, Reply, Request};
use baton_core::run::{Budget, Item, Mode, OnAsk, Run, Spec, Worktree};
use baton_ledger::{Ledger, RunLog};
use baton_testkit::{tools, wait_for};
use baton_workspace::Workspace;
use tempfile::TempDir;
use uuid::Uuid;

use super::engine::{self, Agent, MemoryEngine};
use crate::keep::startup::keep_with;
use crate::{channel, control};

const DEADLINE: Duration = Duration::from_secs(60);

pub struct Fixture {
    pub root: PathBuf,
    pub home: Home,
    id: RunId,
    env: Environment,
    agents: (Sender<Agent>, Receiver<Agent>),
    _folder: TempDir,
}

impl Fixture {
    pub fn new() -> Self {
        let folder = tempfile::tempdir().unwrap();
        let root = folder.path().canonicalize().unwrap();
        let [user, config, state, worktrees, bin, _] =
            ["home", "config", "state", "worktrees", "bin", "project"].map(|name| {
                std::fs::create_dir(root.join(name)).unwrap();
                root.join(name)
            });
        // No bubblewrap: only `lk` itself can finish a sandbox.
        for name in ["git", "sh", "sleep", "cat", "touch"] {
            std::os::unix::fs::symlink(tools::system(name), bin.join(name)).unwrap();
        }
        let mut env = Environment::default();
        env.set("PATH", bin);
        env.set("HOME", &user);
        let home = Home { user, config, state, worktrees };
        let mut ledger = Ledger::open(&home.ledger()).unwrap();
        let id = ledger.reserve_run(StreamId(Uuid::new_v4())).unwrap();
        let fixture = Self { root, home, id, env, agents: mpsc::channel(), _folder: folder };
        fixture.git(&["init", "--quiet"]);
        fixture.commit();
        fixture
    }

    pub fn workdir(&self) -> PathBuf {
        self.home.worktrees.join("run")
    }

    /// `path` is absolute, or relative to the scratch folder.
    pub fn write(&self, path: impl AsRef<Path>, content: &str) {
        let path = self.root.join(path);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, content).unwrap();
    }

    /// Runs git in the project's checkout.
    pub fn git(&self, args: &[&str]) -> String {
        let mut git = Command::new(tools::system("git"));
        git.env_clear().envs(&self.env.0).current_dir(self.root.join("project"));
        let identity = ["-c", "user.name=Test", "-c", "user.email=test@localhost"];
        let output = git.args(identity).args(args).output().unwrap();
        assert!(output.status.success(), "{output:?}");
        String::from_utf8(output.stdout).unwrap().trim().into()
    }

    pub fn commit(&self) -> CommitId {
        self.git(&["commit", "--quiet", "--allow-empty", "--message", "A commit"]);
        CommitId(self.git(&["rev-parse", "HEAD"]))
    }

    pub fn start(&self, until: Option<&str>) {
        let checkout = self.root.join("project");
        let base = CommitId(self.git(&["rev-parse", "HEAD"]));
        let spec = Spec {
            id: self.id,
            name: "run".into(),
            prompt: "Work.".into(),
            mode: Mode::Headless,
            engines: Default::default(),
            model: None,
            effort: None,
            project: Workspace::containing(&checkout).unwrap().project().clone(),
            workdir: self.workdir(),
            worktree: Some(Worktree {
                branch: "work".into(),
                base,
                from: None,
                checkout,
                subfolder: None,
                kept_out: Vec::new(),
            }),
            task: StreamId(Uuid::new_v4()),
            agent: "agent".into(),
            budget: Budget::default(),
            on_ask: OnAsk::Wait,
            until: until.map(Into::into),
            check: Default::default(),
            recover: false,
            workflow: None,
            continues_task: false,
            shared_ledger: false,
            adopted: None,
            issue: None,
            pull_request: None,
            builds_on: None,
            mux: Default::default(),
        };
        self.order(Order::Start(Box::new(spec))).unwrap();
    }

    /// Waits for the next engine, and for its first messages.
    pub fn agent(&self) -> (Agent, String) {
        let mut agent = self.agents.1.recv_timeout(DEADLINE).expect("no engine started");
        let messages = agent.read();
        (agent, messages)
    }

    /// Starts a keeper if there is none, and waits for its answer.
    pub fn order(&self, order: Order) -> Result<(), Failure> {
        let files = self.home.run(self.id);
        files.create().unwrap();
        let mut replies = wait_for("a keeper", || {
            if !control::has_keeper(&files) {
                let (home, id, env) = (self.home.clone(), self.id, self.env.clone());
                let launcher = engine::launcher(self.agents.0.clone());
                std::thread::spawn(move || keep_with(home, id, env, |_| &MemoryEngine, launcher));
            }
            let mut replies =
                BufReader::new(baton_platform::socket::connect(&files.control_socket()).ok()?);
            // The socket of a keeper that has ended stays open here, since its process goes on.
            replies.get_ref().set_read_timeout(Some(Duration::from_secs(1))).ok()?;
            channel::receive::<Greeting>(&mut replies).ok()??;
            Some(replies)
        });
        replies.get_ref().set_read_timeout(Some(DEADLINE)).unwrap();
        channel::send(replies.get_ref(), &Request { order, env: self.env.clone() }).unwrap();
        loop {
            match channel::receive(&mut replies).unwrap().expect("the keeper ended") {
                Reply::Done => return Ok(()),
                Reply::Refused(failure) => return Err(failure),
                _ => {}
            }
        }
    }

    pub fn run(&self) -> Run {
        RunLog::read(&Ledger::open(&self.home.ledger()).unwrap(), self.id).unwrap()
    }

    pub fn wait_until(&self, what: &str, holds: impl Fn(&Run) -> bool) -> Run {
        wait_for(what, || Some(self.run()).filter(&holds))
    }

    pub fn notes(&self) -> String {
        self.run().inbox.items.values().map(Item::summary).collect::<Vec<_>>().join("\n")
    }
}
