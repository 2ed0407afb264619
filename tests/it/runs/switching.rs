//! A run that changes engines, with both real clients.

use baton_testkit::{
    Engine, Request, Scene, SceneBuilder, Value, bash, json, no_credit, reply_with, text,
    usage_limit,
};

use super::support::{Run, assert_has, assert_lacks, long_command};
use super::until::{CHECK, fix, project, task_state};

/// Only for a subscription does Claude Code pass on a limit's reset time.
fn subscribed(builder: SceneBuilder) -> Scene {
    builder
        .both_engines()
        .env("ANTHROPIC_API_KEY", "")
        .env("CLAUDE_CODE_OAUTH_TOKEN", "dummy")
        .build()
}

fn switch(run: &Run<'_>, options: &[&str]) -> Request {
    run.lk("switch").arg("--engine").args(options).ok();
    run.completes();
    run.scene.model.last()
}

fn switches(run: &Run<'_>) -> Vec<Value> {
    run.events("engine.switched").iter().map(|event| event["to"].clone()).collect()
}

#[test]
fn a_live_run_switches_with_its_work_and_switches_back_to_its_own_conversation() {
    let scene = project().both_engines().build();
    scene.configure("engine: { model: sonnet, effort: low }\n");
    scene.model.script([
        bash("memprove checkpoint create --open 'Mind the empty list'"),
        text("I believe that it is the division."),
        long_command(),
    ]);
    let run = Run::start_with(&scene, "Make the tests pass.", &["--until", CHECK]);
    run.wait_for_long_command();
    run.lk("steer").arg("Keep the signature.").ok();
    let (conversation, workdir) = (run.field("conversation"), run.field("workdir"));
    let steps = run.show()["usage"]["steps"].as_u64().unwrap();

    scene.model.script([fix(), text("It divides properly now.")]);
    let sent = switch(&run, &["codex", "-p", "Be brief."]);

    assert!(sent.is_codex() && run.sleeps().is_empty());
    assert_has(
        &sent.text(),
        &[
            "Make the tests pass.",
            "Mind the empty list",
            "Keep the signature.",
            "+half",
            "AssertionError",
            "I believe that it is the division.",
            "Be brief.",
        ],
    );
    assert_lacks(&sent.model(), &["sonnet"]);
    assert_has(&run.subjects().join("\n"), &["before a switch from claude to codex"]);
    assert_eq!([run.field("engine"), run.field("workdir")], ["codex", &workdir]);
    assert_eq!(run.sessions(), ["orchestrator ended"; 2]);
    let shown = run.show();
    assert_eq!(
        (&shown["proof"]["level"], task_state(&scene)),
        (&json!("confirmed"), json!("completed"))
    );
    assert_eq!(shown["usage"]["steps"], steps + 1);
    for usage in [&shown["usage"], &scene.lk(["runs", "--json"]).json()[0]["usage"]] {
        assert!(usage["cost_usd"].is_null() && usage["reported_cost_usd"].as_f64() > Some(0.0));
    }
    run.lk("show").ok().says("cost unknown");

    let sent = switch(&run, &["claude", "-p", "Review it."]);

    assert_eq!(run.field("conversation"), conversation);
    assert_has(&sent.model(), &["sonnet"]);
    assert_has(&sent.text(), &["sleep 86403", "yours again", "+    return sum(xs) / len(xs)"]);
    assert_has(&sent.text(), &["It divides properly now.", "Be brief.", "Review it."]);
    assert_lacks(&sent.text(), &["+half", "does not hold the run's earlier work"]);

    let sent = switch(&run, &["codex", "--model", "gpt-5.5"]);

    assert_eq!(
        (sent.model().as_str(), run.show()["conversation"].clone()),
        ("gpt-5.5", shown["conversation"].clone())
    );
    assert_has(&sent.text(), &["yours again", "> Review it."]);
    assert_lacks(sent.text().rsplit("yours again").next().unwrap(), &["I believe"]);
}

#[test]
fn a_missing_engine_is_refused_before_anything_stops() {
    let scene = Scene::new();
    scene.lk(["run", "-p", "Work.", "--fallback", "codex"]).run().exits(1).says("not installed");
    scene.configure("engine: { fallback: codex }\n");
    let run = Run::busy(&scene, "Work.");

    run.lk("switch").args(["--engine", "codex"]).run().exits(1).says("not installed");
    run.lk("switch").args(["--engine", "claude"]).run().exits(1).says("already uses");

    run.wait_for_long_command();
    assert!(run.events("change.requested").is_empty() && run.show()["fallback"].is_null());
}

#[test]
fn a_conversation_that_is_gone_gives_way_to_one_that_is_told_everything() {
    let scene = Scene::builder().both_engines().build();
    scene.model.script([bash("echo first > one.txt")]);
    let run = Run::start(&scene, "Count to two.");
    run.completes();
    switch(&run, &["codex"]);
    std::fs::remove_dir_all(scene.home().join(".claude/projects")).unwrap();

    let sent = switch(&run, &["claude"]);

    assert_has(&sent.text(), &["Count to two.", "+first", "You take this run over"]);
}

#[test]
fn a_run_that_starts_on_codex_is_marked_for_earlier_releases_which_can_still_list_it() {
    let scene = Scene::builder().engine(Engine::Codex).build();
    let run = Run::start(&scene, "Work.");
    run.completes();

    assert_eq!(run.events("engine.chosen")[0]["seq"], 2);
    let ledger = rusqlite::Connection::open(scene.state().join("ledger.db")).unwrap();
    let listed: String =
        ledger.query_row("SELECT summary FROM runs", [], |row| row.get(0)).unwrap();
    assert!(listed.parse::<Value>().unwrap()["usage"]["cost_usd"].is_number());
    assert_lacks(&scene.lk(["doctor"]).ok().stdout, &["claude"]);
}

#[test]
fn a_limit_or_an_empty_balance_falls_back_in_either_direction() {
    let limit = || usage_limit(4_000_000_000);
    for (first, second, is_out) in [
        ("claude", "codex", limit()),
        ("claude", "codex", no_credit()),
        ("codex", "claude", limit()),
        ("codex", "claude", no_credit()),
    ] {
        let scene = subscribed(project());
        scene.model.script([bash("echo half > notes.txt"), is_out, fix()]);
        let options = ["--until", CHECK, "--engine", first, "--fallback", second];
        let run = Run::start_with(&scene, "Make the tests pass.", &options);

        run.completes();

        assert_eq!(switches(&run), [second]);
        assert_eq!(scene.model.last().is_codex(), second == "codex");
        assert_has(&scene.model.last().text(), &["Make the tests pass.", "+half"]);
        assert_has(&run.notes(), &[&format!("switched from {first} to {second}")]);
        assert_eq!(run.show()["proof"]["level"], "confirmed");
    }
}

#[test]
fn with_both_engines_out_the_run_parks_until_the_earlier_reset() {
    let scene = subscribed(Scene::builder());
    let soon = jiff::Timestamp::now().as_second() + 3_600;
    scene.model.respond(move |_| {
        reply_with(move |request| usage_limit(soon + 3_600 * i64::from(request.is_codex())))
    });
    let run = Run::start_with(&scene, "Work.", &["--fallback", "codex"]);

    let parked = run.wait_for("state", "paused");

    assert_eq!(parked["resume_at"], jiff::Timestamp::from_second(soon).unwrap().to_string());
    assert_eq!(switches(&run), ["codex"]);
    assert_has(&run.field("reason"), &["claude is out too"]);
}

#[test]
fn a_projects_fallback_needs_trust() {
    let workflow = "---\non: manual\nengine: { fallback: codex }\n---\nWork.\n";
    let scene = Scene::builder()
        .both_engines()
        .file(".loopkeep/config.yaml", "engine: { fallback: codex }\n")
        .file(".loopkeep/workflows/night.md", workflow)
        .build();
    let fallback = || scene.lk(["show", "last", "--json"]).json()["fallback"].clone();

    scene.lk(["run", "night"]).run().exits(1).says("give your code to codex");
    scene.model.script([no_credit()]);
    scene.lk(["run", "-p", "Work."]).run().exits(1).says("fallback is not trusted");
    assert!(scene.model.all_requests().iter().all(|request| !request.is_codex()));

    scene.lk(["trust"]).ok();
    scene.lk(["run", "night"]).ok();
    assert_eq!(fallback(), "codex");
    scene.lk(["run", "-p", "Work.", "--fallback", "off"]).ok();
    assert!(fallback().is_null());
}
