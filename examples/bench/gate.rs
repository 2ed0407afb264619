//! The gate of a real attended run, asked as its engine's hook asks it.

use std::fs::{self, File};
use std::io::Write;
use std::path::PathBuf;
use std::time::Duration;

use baton_testkit::{Cmd, Scene, Value, json, wait_for};

use crate::measure::{at_most, interleaved, process, under};

struct Attended {
    scene: Scene,
    shown: Value,
    transcript: File,
    calls: u32,
}

impl Attended {
    /// With 50 rules, none of which matches, so that each is tried.
    fn start() -> Self {
        let rule = |n| {
            format!(
                "  - {{ id: r{n}, match: {{ tool: bash, command: 'tool{n} deploy' }}, level: deny }}\n"
            )
        };
        let policy = format!("rules:\n{}", (0..50).map(rule).collect::<String>());
        let scene = Scene::builder().file(".loopkeep/policy.yaml", &policy).build();
        scene.lk(["run", "--attended", "--detach", "-p", "Wait."]).ok();
        let shown = wait_for("the person's turn", || {
            Some(scene.lk(["show", "1", "--json"]).json()).filter(|shown| shown["turn"] == "person")
        });
        let transcript = File::create(scene.root().join("transcript.jsonl")).unwrap();
        Self { scene, shown, transcript, calls: 0 }
    }

    /// Writes the next call's input. The one before it gets its result.
    fn next_input(&mut self) -> PathBuf {
        let result = json!({ "type": "tool_result", "tool_use_id": format!("call{}", self.calls) });
        writeln!(
            self.transcript,
            "{}",
            json!({ "type": "user", "message": { "content": [result] } })
        )
        .unwrap();
        self.calls += 1;
        let input = json!({
            "hook_event_name": "PreToolUse",
            "session_id": "00000000-0000-4000-8000-000000000000",
            "transcript_path": self.scene.root().join("transcript.jsonl"),
            "cwd": self.shown["workdir"],
            "tool_name": "Bash",
            "tool_use_id": format!("call{}", self.calls),
            "tool_input": { "command": "git status --short && cargo test -q 2>&1 | tail -n 20" },
        });
        let file = self.scene.root().join("input.json");
        fs::write(&file, input.to_string()).unwrap();
        file
    }

    fn hook(&self) -> Cmd {
        let socket = self.scene.state().join("runs/run_000001/agent/agent.sock");
        self.scene.lk(["__hook"]).env("BATON_AGENT_SOCKET", socket)
    }

    fn ask(&mut self) -> Duration {
        let input = self.next_input();
        process(self.hook(), Some(&input))
    }

    /// Fails unless every call was judged and recorded.
    fn check_record(&self) {
        assert_eq!(self.scene.lk(["show", "1", "--json"]).json()["usage"]["steps"], self.calls);
    }
}

pub fn hook() {
    let (mut run, scene) = (Attended::start(), Scene::new());
    run.ask();
    let input = scene.root().join("input.json");
    fs::copy(run.scene.root().join("input.json"), &input).unwrap();
    let [ours, empty] = interleaved(
        300,
        [&mut || run.ask(), &mut || process(scene.command("/bin/true"), Some(&input))],
    );
    run.check_record();
    at_most("gate hook, 50 rules, with its record", ours, ("an empty process", empty), 4.0);
}

pub fn keeper() {
    const IDLE: Duration = Duration::from_secs(30);
    let mut run = Attended::start();
    let keeper = PathBuf::from(format!("/proc/{}", run.shown["keeper_pid"]));
    let status_mb = |name: &str| {
        let status = fs::read_to_string(keeper.join("status")).unwrap();
        let kb = status.lines().find_map(|line| line.strip_prefix(name)?.strip_suffix("kB"));
        kb.unwrap().trim().parse::<f64>().unwrap() / 1e3
    };
    // User and system time, of all its threads, in hundredths of a second.
    let ticks = || -> f64 {
        let stat = fs::read_to_string(keeper.join("stat")).unwrap();
        stat.split(' ').skip(13).take(2).map(|ticks| ticks.parse::<f64>().unwrap()).sum()
    };
    let before = ticks();
    std::thread::sleep(IDLE);
    under(
        "an idle keeper's processor time, attended",
        (ticks() - before) / IDLE.as_secs_f64(),
        0.2,
        "%",
    );
    under("its memory", status_mb("VmRSS:"), 20.0, "MB");
    under("of that, its own, without mapped code", status_mb("RssAnon:"), 20.0, "MB");
    (0..10_000).for_each(|_| _ = run.ask());
    run.check_record();
    under("its peak over 10,000 calls", status_mb("VmHWM:"), 20.0, "MB");
}
