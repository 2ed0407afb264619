//! What narrows when a workflow fires.

use baton_testkit::{Scene, bash, hang, json, loopkeep, text};

use super::support::*;
use crate::runs::support::assert_has;

fn commit_as(scene: &Scene, author: &str) {
    let author = format!("--author={author} <someone@example.com>");
    scene.git(["commit", "--allow-empty", "-m", "Change", &author]).ok();
}

#[test]
fn an_excluded_author_and_a_limit_that_is_not_understood_fire_nothing() {
    let scene = watched(
        Scene::builder(),
        &[
            (
                "review",
                "on: { git: { author_not: [bot] } }",
                "By {{ trigger.event.author }} at {{ trigger.event.sha }}.",
            ),
            ("misspelt", "on: { git: { auther_not: [bot] } }", "Work."),
            ("narrow", &format!("{ON_COMMIT}\ntool: [read]"), "Work."),
        ],
    );

    commit_as(&scene, "Bot");

    assert_eq!(skipped(&scene, "review", 1), "author_not has Bot");
    assert_has(&skipped(&scene, "narrow", 1), &["narrow.md:3: `tool`"]);
    scene.lk(["run", "narrow"]).run().exits(1).says("narrow.md:3: `tool`");
    scene.lk(["trigger", "explain", "misspelt"]).ok().says("did you mean author_not");
    scene.lk(["workflows"]).ok().says("blocked");
    assert_eq!(run_count(&scene), 0);
    scene.write(path("reader"), file("tools: [read]", "Look."));
    scene.lk(["trigger", "explain", "reader"]).ok().says("only tools: read").says("not trusted");

    stop(&scene);
    commit_as(&scene, "Ann");
    let anns = scene.git(["rev-parse", "HEAD"]).ok().stdout;
    commit_as(&scene, "Bot");
    start(&scene);

    started(&scene, "review", 2).completes();
    assert_has(&scene.model.last().text(), &[&format!("By Ann at {}.", anns.trim())]);
    assert!(firings(&scene, "misspelt").is_empty());
}

#[test]
fn a_new_branch_fires_and_files_count_by_event_and_size() {
    let watch =
        "on: { file-watch: { paths: in, events: create, min_size_kb: 1, debounce_ms: 50 } }";
    let scene = watched(
        Scene::builder().file("in/old", "1"),
        &[
            (
                "greet",
                "on: { git: { events: [branch-created], if: \"event.branch != 'tmp'\" } }",
                "Hello.",
            ),
            ("import", watch, "Import {{ trigger.path }}, one of {{ trigger.coalesced_count }}."),
        ],
    );
    commit(&scene, "No new branch");
    scene.git(["branch", "tmp"]).ok();
    assert_has(&skipped(&scene, "greet", 1), &["`if` does not hold"]);
    scene.git(["branch", "feature"]).ok();
    started(&scene, "greet", 2).completes();

    scene.write("in/small", "1");
    scene.write("in/old", "1".repeat(2000));
    scene.write("in/new", "1".repeat(2000));

    started(&scene, "import", 1).completes();
    assert_has(&scene.model.last().text(), &["Import in/new, one of 1."]);
    assert_eq!(firings(&scene, "greet").len(), 2);
}

#[test]
fn commits_that_pile_up_get_one_run_or_one_each() {
    let front = |coalesce| format!("on: {{ git: {{ coalesce: {coalesce} }} }}");
    let scene = watched(
        Scene::builder(),
        &[("latest", &front("latest"), "Work."), ("each", &front("all"), "Work.")],
    );
    scene.model.respond(|_| hang());
    commit(&scene, "One");
    started(&scene, "latest", 1);
    started(&scene, "each", 1);
    commit(&scene, "Two");
    firing(&scene, "latest", 2, "queued");
    firing(&scene, "each", 2, "queued");
    stop(&scene);
    commit(&scene, "Three");
    commit(&scene, "Four");

    start(&scene);

    assert_has(&skipped(&scene, "latest", 2), &["stands for it"]);
    let trigger = &firing(&scene, "latest", 3, "queued")["trigger"];
    assert_eq!((&trigger["subject"], &trigger["coalesced_count"]), (&json!("Four"), &json!(3)));
    let each = firings(&scene, "each");
    let subjects: Vec<_> = each.iter().map(|firing| &firing["trigger"]["subject"]).collect();
    assert_eq!(subjects, ["One", "Two", "Three", "Four"]);
}

#[test]
fn daily_tokens_stops_further_firings() {
    let scene = Scene::builder()
        .file(&path("job"), &file("x-loopkeep: { budget: { daily_tokens: 1 } }", "Work."))
        .build();
    scene.model.respond(|_| text("Done."));
    scene.lk(["trust"]).ok();
    scene.lk(["trigger", "fire", "job"]).ok();
    started(&scene, "job", 1).completes();

    scene.lk(["trigger", "fire", "job"]).run().exits(1).says("daily_tokens is 1");

    scene.lk(["trigger", "explain", "job"]).ok().says("daily_tokens is 1");
    assert_eq!(run_count(&scene), 1);
}

#[test]
fn the_next_workflow_filters_on_an_output_and_starts_from_that_work() {
    let front = "on: { run-completed: { workflow: audit, status: [done], if: event.output.found > 0 } }\n\
                 x-loopkeep: { from: trigger, on_ask: deny }";
    let prompt = "Fix {{ trigger.output.found }} from {{ trigger.from }}, {{ trigger.from_run }}.";
    let scene =
        watched(Scene::builder(), &[("audit", "on: manual", "Audit."), ("fix", front, prompt)]);
    let found = |count| loopkeep("emit_output", json!({ "output": { "found": count } }));
    scene.model.script([found(0), text("Done.")]);
    scene.lk(["run", "audit"]).ok();
    assert_has(&skipped(&scene, "fix", 1), &["`if` does not hold"]);

    scene.model.script([bash("echo 2 > report.txt"), found(2), text("Done."), bash("git push")]);
    scene.lk(["run", "audit"]).ok();

    let run = started(&scene, "fix", 2);
    run.completes();
    assert!(run.path("report.txt").exists() && scene.model.last().last_tool_result().is_error);
    assert_has(&scene.model.last().text(), &["Fix 2 from audit, run_000002."]);
}
