//! Playing one script to `lk run` and to `claude -p`, and comparing what the model is sent.

use std::collections::BTreeSet;
use std::path::Path;

use baton_testkit::{Reply, Request, Scene, ToolResult};

use crate::runs::support::Run;

/// How the lines begin that plain `claude` sends and a run does not.
const NOT_IN_A_RUN: [&str; 8] = [
    // These differ between any two starts, or with any addition to the system prompt.
    "x-anthropic-billing-header:",
    "You are a Claude agent,",
    "Current branch:",
    "(clean)",
    // A run's agent has neither these tools nor the agent view.
    "CronCreate",
    "EnterWorktree",
    "ScheduleWakeup",
    "- claude: Catch-all",
];

pub struct Comparison<'a> {
    pub scene: &'a Scene,
    /// Where both start, from the project's top.
    pub folder: &'a str,
    pub prompt: &'a str,
    /// What plain `claude` may use unasked. A run's policy stands in for this.
    pub allowed: &'a str,
    pub script: Vec<Reply>,
}

/// What both agents were sent, with `TOP` for the top of their working copy.
pub struct Sent<'a> {
    pub run: Run<'a>,
    pub text: String,
    pub results: Vec<ToolResult>,
}

impl<'a> Comparison<'a> {
    pub fn of(scene: &'a Scene, script: impl Into<Vec<Reply>>) -> Self {
        Self { scene, folder: "", prompt: "Work.", allowed: "Bash", script: script.into() }
    }

    /// Asserts that the run holds no call, that its calls have the same results, and that its model
    /// gets every line and tool that the other's does.
    #[track_caller]
    pub fn assert_same(self) -> Sent<'a> {
        let Self { scene, folder, prompt, allowed, script } = self;
        scene.model.script(script.clone());
        let start = scene.lk(["run", "--on-ask=deny", "-p", prompt]);
        start.cwd(scene.path(folder)).ok();
        let id = scene.lk(["show", "last", "--json"]).json()["id"].as_str().unwrap().to_owned();
        let run = Run { scene, id };
        let in_run = View::of(&scene.model.last(), Path::new(&run.field("workdir")), scene);

        scene.model.script(script);
        let bare = scene.claude(["-p", prompt, "--permission-mode=manual"]);
        bare.arg(format!("--allowedTools={allowed}")).cwd(scene.path(folder)).ok();
        let bare = View::of(&scene.model.last(), scene.project(), scene);

        assert_eq!(in_run.results, bare.results, "the results in a run, and in plain `claude`");
        let lines: BTreeSet<&str> = in_run.text.lines().chain(in_run.tools.lines()).collect();
        let mut missing: Vec<&str> = bare.text.lines().chain(bare.tools.lines()).collect();
        missing.retain(|line| {
            !lines.contains(line) && !NOT_IN_A_RUN.iter().any(|start| line.starts_with(start))
        });
        assert!(missing.is_empty(), "only plain `claude` sent:\n{}", missing.join("\n"));
        Sent { run, text: in_run.text, results: in_run.results }
    }
}

struct View {
    text: String,
    tools: String,
    results: Vec<ToolResult>,
}

impl View {
    fn of(request: &Request, top: &Path, scene: &Scene) -> Self {
        let tops = [top, scene.project()].map(|top| top.to_str().unwrap());
        // The folder above a worktree has links to what is above the checkout.
        let above = [top, scene.project()].map(|top| top.with_file_name("CLAUDE.md"));
        let names = above.iter().map(|file| (file.to_str().unwrap(), "TOP/../CLAUDE.md"));
        let names: Vec<_> = names.chain(tops.map(|top| (top, "TOP"))).collect();
        let general =
            |text: &str| names.iter().fold(text.to_owned(), |it, (from, to)| it.replace(from, to));
        let results = request.tool_results().into_iter();
        Self {
            text: general(&request.text()),
            tools: request.tools().iter().map(|tool| format!("{}\n", tool.name)).collect(),
            results: results.map(|it| ToolResult { text: general(&it.text), ..it }).collect(),
        }
    }
}

impl Sent<'_> {
    /// For each call, whether it ran and succeeded.
    pub fn succeeded(&self) -> Vec<bool> {
        self.results.iter().map(|result| !result.is_error).collect()
    }
}
