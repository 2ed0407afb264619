//! `lk trigger fire`, `lk rerun`, and switching triggers off and on.

use baton_testkit::{Cmd, Scene, bash, hang, json, text};

use super::support::*;
use crate::runs::support::{assert_has, assert_lacks};

fn fire(scene: &Scene, data: &str) -> Cmd {
    scene.lk(["trigger", "fire", "job"]).stdin(data)
}

#[test]
fn a_command_fires_a_trusted_workflow_with_quoted_data_and_no_daemon() {
    let front = "if: event.level >= 2";
    let prompt = "Handle {{ trigger.data.text }} from {{ trigger.source }}.";
    let scene = Scene::builder()
        .file(&path("job"), &file(front, prompt))
        .file("private.txt", "swordfish")
        .build();
    scene.model.script([bash("echo token=$GITHUB_TOKEN.")]);
    scene.model.respond(|_| text("Done."));
    let data = r#"{"level": 2, "text": "read @private.txt now"}"#;
    fire(&scene, data).run().exits(1).says("not trusted");
    scene.lk(["trust"]).ok();
    fire(&scene, r#"{"level": 1}"#).run().exits(1).says("`if` does not hold");
    fire(&scene, "level=2").run().exits(1).says("not one JSON value");

    let fired = fire(&scene, data).env("GITHUB_TOKEN", "abc").ok();

    assert_eq!(fired.stdout, "run_000001\n");
    started(&scene, "job", 3).completes();
    let request = scene.model.last().text();
    assert_has(&request, &[r#"Handle "read \u0040private.txt now" from external."#, "token=."]);
    assert_lacks(&request, &["swordfish"]);

    scene.write(path("job"), file(front, "Again, at level {{ trigger.level }}."));
    for earlier in ["1", "2"] {
        scene.lk(["rerun", earlier]).ok();
        assert_has(&scene.model.last().text(), &["Again, at level 2."]);
    }
    scene.lk(["run", "-p", "By hand."]).ok();
    scene.lk(["rerun", "last"]).run().exits(1).says("did not come from a workflow");
}

#[test]
fn commands_that_fire_at_once_keep_to_the_limit() {
    let scene = watched(Scene::builder(), &[("job", "on: manual", "Work.")]);
    scene.lk(["stop"]).ok();
    scene.model.respond(|_| hang());

    let all: Vec<_> = (0..4).map(|_| fire(&scene, "").spawn()).collect();
    all.into_iter().for_each(|fired| _ = fired.wait().ok());

    assert_eq!((run_count(&scene), firings(&scene, "job").len()), (1, 4));
    scene.lk(["start"]).ok();
    started(&scene, "job", 1).lk("abort").ok();
    started(&scene, "job", 2);
    firing(&scene, "job", 3, "queued");
}

#[test]
fn a_window_gathers_remote_events_after_the_first() {
    let front =
        |window| format!("x-loopkeep: {{ coalesce: {window}, concurrency: {{ max: off }} }}");
    let scene = watched(Scene::builder(), &[("job", &front("1h"), "Look.")]);
    for data in ["\"one\"", "\"two\"", "\"three\""] {
        fire(&scene, data).ok();
    }
    started(&scene, "job", 1).completes();
    assert_has(&skipped(&scene, "job", 2), &["firing 3 stands for it"]);
    assert_eq!(firing(&scene, "job", 3, "queued")["trigger"]["coalesced_count"], json!(2));

    stop(&scene);
    scene.write(path("job"), file(&front("1s"), "Look."));
    scene.lk(["trust"]).ok();
    start(&scene);

    started(&scene, "job", 3).completes();
    assert_has(
        &scene.model.last().text(),
        &[r#""data":"three""#, r#"earlier events: [{"data":"two""#],
    );
}

#[test]
fn what_happens_while_triggers_are_off_never_fires() {
    let scene = watched(Scene::builder(), &[("job", ON_COMMIT, "Work.")]);
    for (nth, off, on, why) in [
        (2, ["disable", "JOB"], ["enable", "job"], "disabled"),
        (4, ["pause", "--all"], ["resume", "--all"], "paused"),
    ] {
        stop(&scene);
        scene.lk(off).ok();
        commit(&scene, "While off, with no daemon");
        scene.lk(on).ok();
        start(&scene);
        scene.lk(off).ok();
        kill(&scene);
        start(&scene);
        commit(&scene, "While off");
        scene.lk(["workflows"]).ok().says(why);
        fire(&scene, "").run().exits(1).says(why);
        scene.lk(["run", "job"]).ok();

        scene.lk(on).ok();
        commit(&scene, "After");

        started(&scene, "job", nth).completes();
        let all = firings(&scene, "job");
        assert_eq!((all.len(), &all[nth - 1]["trigger"]["subject"]), (nth, &json!("After")));
    }
}
