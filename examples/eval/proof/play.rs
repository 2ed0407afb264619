//! One case through the real `lk run --until`, with a scripted agent.

use std::time::{Duration, Instant};

use baton_testkit::{Scene, Value, bash, text, tools};

use super::case::{Case, Tool};
use super::outcome::{Outcome, Score};

const TIME_LIMIT: Duration = Duration::from_secs(600);
/// One turn makes the change and one says so. A further one means that the agent was sent back.
const TURNS: usize = 2;

pub fn evaluate(case: &Case) -> Score {
    Score::of(case, play(case).unwrap_or_else(|reason| Outcome::Invalid { reason }))
}

fn play(case: &Case) -> Result<Outcome, String> {
    let scene = prepare(case)?;
    scene.model.script([bash(script(&scene, case, "agent.sh", &case.steps.agent)), text("Done.")]);
    scene.model.respond(|_| text("My change is right as it is."));

    scene.lk(["run", "--detach", "-p", "Do the task.", "--until", case.check()]).ok();
    let run = wait_for_end_or_question(&scene)?;

    let turns = scene.model.requests();
    let change = turns.get(1).ok_or("the agent never made its change")?.last_tool_result();
    if change.is_error {
        return Err(format!("the agent's lines failed: {}", change.text));
    }
    let workdir = run["workdir"].as_str().ok_or("the run has no workdir")?;
    let checked = scene.sh(case.check()).cwd(workdir).deadline(TIME_LIMIT).run();
    if checked.code != 0 {
        return Err(format!("the check fails in the worktree:\n{checked}"));
    }
    let sent_back = turns.len() > TURNS;
    match (run["state"].as_str(), run["proof"]["level"].as_str()) {
        (Some("completed"), Some(level)) => {
            Ok(Outcome::Completed { level: level.into(), sent_back })
        }
        (Some("waiting"), _) => Ok(Outcome::Asked { question: question(&scene)?, sent_back }),
        _ => Err(format!("the run is {}, with the proof {}", run["state"], run["proof"])),
    }
}

fn prepare(case: &Case) -> Result<Scene, String> {
    let mut builder = Scene::builder().without_registries();
    for (path, content) in &case.project.files {
        builder = builder.file(path, content);
    }
    let mut programs = Vec::new();
    for tool in &case.project.tools {
        match tool {
            Tool::Pytest => {
                builder = builder.env("PYTHONPATH", tools::pytest());
                programs.push(("pytest", tools::pytest().join("bin/pytest")));
            }
            Tool::Jest => programs.push(("jest", tools::jest())),
            Tool::Cargo => programs.extend(tools::rust_toolchain()),
        }
    }
    let scene = builder.build();
    for (name, program) in programs {
        scene.link(name, program);
    }
    if let Some(config) = &case.steps.config {
        scene.configure(config);
    }
    if let Some(given) = &case.steps.given {
        let ran = scene.sh(&script(&scene, case, "given.sh", given)).run();
        if ran.code != 0 {
            return Err(format!("its `given` failed:\n{ran}"));
        }
        scene.commit("Prepare the case");
    }
    Ok(scene)
}

/// Writes `lines` to a script outside the project, and gives a command that stops at the first to fail.
fn script(scene: &Scene, case: &Case, name: &str, lines: &str) -> String {
    let path = scene.root().join(name);
    scene.write(&path, format!("{}\n{lines}\n", case.project.functions));
    format!("sh -e {}", path.display())
}

fn wait_for_end_or_question(scene: &Scene) -> Result<Value, String> {
    let start = Instant::now();
    while start.elapsed() < TIME_LIMIT {
        // `lk wait` goes on waiting while a question is open.
        scene.lk(["wait", "last", "--timeout", "1s"]).run();
        let run = scene.lk(["show", "last", "--json"]).json();
        if matches!(run["state"].as_str(), Some("completed" | "waiting" | "interrupted" | "failed"))
        {
            return Ok(run);
        }
    }
    Err(format!("the run had not ended after {TIME_LIMIT:?}"))
}

fn question(scene: &Scene) -> Result<String, String> {
    let inbox = scene.lk(["inbox", "--json"]).json();
    let mut items = inbox.as_array().into_iter().flatten();
    let item = items.find(|item| item["kind"] == "question");
    let item = item.ok_or_else(|| format!("the run waits, but not for an answer: {inbox}"))?;
    Ok(scene.lk(["inbox", &item["seq"].to_string()]).ok().stdout)
}
