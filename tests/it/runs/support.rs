//! A run under test, seen only through `lk`.

use std::path::{Path, PathBuf};

use baton_testkit::{Cmd, Process, Reply, Scene, Terminal, Value, bash, wait_for, wait_until};

/// Holds every `touch` in the inbox.
pub const ASK_ON_TOUCH: &str = "version: 1
rules:
  - id: ask-touch
    match: { tool: [bash], command: touch }
    level: ask-first
    reason: files need a person
";

pub fn scene_with_policy(policy: &str) -> Scene {
    Scene::builder().file(".loopkeep/policy.yaml", policy).build()
}

/// A command that never ends, with children that have left its session and its process tree.
pub fn long_command() -> Reply {
    bash(
        "(setsid sleep 86401 &); nohup sleep 86402 >/dev/null 2>&1 & echo half > unfinished.txt; sleep 86403",
    )
}

/// Puts the ledger as time, a kill or somebody's edit would have left it.
pub fn edit_ledger(scene: &Scene, statement: &str) {
    let ledger = rusqlite::Connection::open(scene.state().join("ledger.db")).unwrap();
    assert!(ledger.execute(statement, []).unwrap() > 0);
}

pub struct Run<'a> {
    pub scene: &'a Scene,
    pub id: String,
}

impl<'a> Run<'a> {
    #[track_caller]
    pub fn start(scene: &'a Scene, prompt: &str) -> Self {
        Self::start_with(scene, prompt, &[])
    }

    #[track_caller]
    pub fn start_with(scene: &'a Scene, prompt: &str, options: &[&str]) -> Self {
        let ran = scene.lk(["run", "--detach", "-p", prompt]).args(options).ok();
        Self { scene, id: ran.stdout.trim().to_owned() }
    }

    /// Started, and in the middle of [`long_command`].
    #[track_caller]
    pub fn busy(scene: &'a Scene, prompt: &str) -> Self {
        scene.model.script([long_command()]);
        let run = Self::start(scene, prompt);
        run.wait_for_long_command();
        run
    }

    #[track_caller]
    pub fn wait_for_long_command(&self) {
        let sleeps = || self.sleeps().iter().filter(|process| process.name() == "sleep").count();
        wait_until("the long command", || sleeps() == 3);
    }

    pub fn sleeps(&self) -> Vec<Process> {
        self.scene.processes_with("sleep 8640")
    }

    pub fn lk(&self, verb: &str) -> Cmd {
        self.scene.lk([verb, &self.id])
    }

    #[track_caller]
    pub fn show(&self) -> Value {
        self.lk("show").arg("--json").json()
    }

    #[track_caller]
    pub fn field(&self, name: &str) -> String {
        let shown = self.show();
        shown[name].as_str().unwrap_or_else(|| panic!("no {name} in {shown:#}")).to_owned()
    }

    #[track_caller]
    pub fn wait_for(&self, name: &str, value: &str) -> Value {
        wait_for(&format!("{name} to be {value}"), || {
            Some(self.show()).filter(|shown| shown[name] == value)
        })
    }

    #[track_caller]
    pub fn completes(&self) {
        self.lk("wait").ok();
    }

    pub fn path(&self, file: impl AsRef<Path>) -> PathBuf {
        Path::new(&self.field("workdir")).join(file)
    }

    pub fn write(&self, file: &str, content: &str) {
        self.scene.write(self.path(file), content);
    }

    /// In the run's workdir.
    #[track_caller]
    pub fn git(&self, args: &[&str]) -> String {
        self.scene.git(args).cwd(self.path("")).ok().stdout.trim_end().to_owned()
    }

    /// Of the commits on the run's branch since it started, newest first.
    pub fn subjects(&self) -> Vec<String> {
        let range = format!("{}..{}", self.field("base"), self.field("branch"));
        self.scene
            .git(["log", "--format=%s", &range])
            .ok()
            .stdout
            .lines()
            .map(str::to_owned)
            .collect()
    }

    pub fn events(&self, kind: &str) -> Vec<Value> {
        let all = self.lk("logs").arg("--json").ok().json_lines();
        all.into_iter().filter(|event| event["type"] == kind).collect()
    }

    pub fn inbox(&self, kind: &str) -> Vec<Value> {
        let all = self.scene.lk(["inbox", "--json"]).json();
        let mine = |item: &&Value| item["run"] == self.id && item["kind"] == kind;
        all.as_array().unwrap().iter().filter(mine).cloned().collect()
    }

    /// The seq of the next item of this kind.
    #[track_caller]
    pub fn wait_for_item(&self, kind: &str) -> String {
        wait_for(&format!("an inbox {kind}"), || self.inbox(kind).pop())["seq"].to_string()
    }

    pub fn notes(&self) -> String {
        self.inbox("note").iter().map(|note| format!("{}\n", note["summary"])).collect()
    }

    /// `role state` for each Session of the run's Task.
    pub fn sessions(&self) -> Vec<String> {
        let task = self.show()["task"].to_string();
        let pack = self.scene.memprove(["pack", "--json", "--task", &task]).json();
        let line =
            |s: &Value| format!("{} {}", s["role"].as_str().unwrap(), s["state"].as_str().unwrap());
        pack["sessions"].as_array().unwrap().iter().map(line).collect()
    }

    pub fn pane(&self) -> Terminal<'a> {
        self.scene.pane(&self.field("pane"))
    }

    /// Returns once the person can type.
    #[track_caller]
    pub fn take_over(&self) -> Terminal<'a> {
        self.lk("take-over").ok();
        let pane = self.pane();
        pane.wait_for_prompt();
        pane
    }

    /// Hands back, lets the run complete, and gives what the model was sent for it.
    #[track_caller]
    pub fn hand_back(&self, summary: &str) -> baton_testkit::Request {
        self.lk("hand-back").args(["--summary", summary]).ok();
        self.completes();
        self.scene.model.last()
    }

    pub fn engines(&self) -> Vec<Process> {
        let mut all = self.scene.processes();
        all.retain(|process| matches!(process.name(), "claude" | "codex"));
        // A child looks like its parent until it has started its own program.
        let pids: Vec<u32> = all.iter().map(|process| process.pid).collect();
        all.retain(|process| !pids.contains(&process.ppid));
        all
    }

    #[track_caller]
    pub fn keeper(&self) -> Process {
        let pid = self.show()["keeper_pid"].as_u64().expect("a keeper");
        self.scene.processes().into_iter().find(|process| u64::from(process.pid) == pid).unwrap()
    }

    /// Waits until nothing is left but tmux, without running a command that would clean up.
    #[track_caller]
    pub fn leaves_no_process(&self) {
        let is_tmux = |process: &Process| process.name().starts_with("tmux");
        wait_until("every process to end", || self.scene.processes().iter().all(is_tmux));
    }
}

#[track_caller]
pub fn assert_has(text: &str, parts: &[&str]) {
    for part in parts {
        assert!(text.contains(part), "no {part:?} in:\n{text}");
    }
}

#[track_caller]
pub fn assert_lacks(text: &str, parts: &[&str]) {
    for part in parts {
        assert!(!text.contains(part), "{part:?} in:\n{text}");
    }
}
