//! The morning after: `lk report`, `lk runs`, and a run's answer.

use baton_testkit::{Scene, bash, emit, error, json, text};

use super::support::{ASK_ON_TOUCH, Run, assert_has, assert_lacks};
use crate::landing::support::{finished, git, person};

#[test]
fn the_report_orders_the_night_by_what_needs_the_person() {
    let scene = person(Scene::builder().file(".loopkeep/policy.yaml", ASK_ON_TOUCH));
    scene.model.script([bash("touch x")]);
    let seq = Run::start(&scene, "Ask me.").wait_for_item("approval");
    finished(&scene, "Land me.", "echo a > a").lk("land").ok();
    let merged = finished(&scene, "Merge me by hand.", "echo b > b");
    git(&scene, &format!("merge -q --no-edit {}", merged.field("branch")));
    scene.model.script([
        bash("seq 3 > c"),
        emit("# Done\n\nCounted to \u{1b}[31m**three**.\nMore."),
        text("Done."),
    ]);
    Run::start_with(&scene, "Count.", &["--until", "test -e c"]).completes();
    scene.model.script([error(400, "This organization has been disabled.")]);
    scene.lk(["run", "-p", "Fail."]).run().exits(1);
    finished(&scene, "Only look.", "true");

    let report = scene.lk(["report"]).ok().stdout;

    let mut rest = report.as_str();
    for part in [
        "Needs your decision",
        "run_000001",
        &format!("next: lk inbox {seq}"),
        "waiting: bash: touch x",
        "Failed",
        "next: lk resume run_000005",
        "disabled organization",
        "Ready to land",
        "proof: confirmed, 1 file +3 -0, $0.0",
        "next: lk land run_000004",
        "agent: Counted to \\u{1b}[31mthree.",
        "Landed",
        "run_000003",
        "run_000002",
        "next: lk clean run_000002",
        "Nothing to land",
        "no changes",
        "Total: 6 runs",
    ] {
        rest = rest
            .split_once(part)
            .unwrap_or_else(|| panic!("no {part:?} in its place:\n{report}"))
            .1;
    }
    let json = scene.lk(["report", "--json"]).json();
    let costs = json["runs"]
        .as_array()
        .unwrap()
        .iter()
        .map(|run| run["usage"]["cost_usd"].as_f64().unwrap());
    assert!((costs.sum::<f64>() - json["cost_usd"].as_f64().unwrap()).abs() < 1e-9);
    assert_eq!(json["runs"][2], scene.lk(["show", "4", "--json"]).json());
    let listed = scene.lk(["runs"]).ok().stdout;
    let row = |id: &str| {
        listed.lines().find(|row| row.contains(id)).unwrap().split_whitespace().collect::<Vec<_>>()
            [2..4]
            .join(" ")
    };
    assert_eq!(
        ["run_000004", "run_000003", "run_000002"].map(row),
        ["confirmed no", "- yes", "- yes,"]
    );

    let is_old = || !scene.lk(["report", "--since", "1s"]).ok().stdout.contains("run_000006");
    baton_testkit::wait_until("the runs to be a second old", is_old);
    let old = scene.lk(["report", "--since", "1s"]).ok().stdout;
    assert_has(&old, &["run_000001", "run_000004", "run_000005", "Total: 3 runs"]);
    let elsewhere = || scene.lk(["report"]).cwd(scene.home());
    assert_lacks(&elsewhere().ok().says("lk report --all").stdout, &["run_0"]);
    elsewhere().arg("--all").ok().says("[project] Count.");
}

#[test]
fn without_output_in_the_latest_round_the_answer_is_the_last_message() {
    let scene = Scene::new();
    scene.model.script([emit("The first result."), text("Bye."), text("Nothing to add.")]);
    let run = Run::start(&scene, "Go.");
    assert_eq!(run.lk("wait").ok().stdout, "The first result.\n");

    run.lk("resume").args(["-p", "Anything else?"]).ok();

    assert_eq!(run.lk("wait").ok().stdout, "Nothing to add.\n");
    let shown = run.show();
    assert_eq!(
        json!([shown["deliverable"], shown["last_message"]]),
        json!([null, "Nothing to add."])
    );
    for said in [run.lk("show").ok().stdout, scene.memprove(["pack", "--task", "1"]).ok().stdout] {
        assert_has(&said, &["Nothing to add."]);
        assert_lacks(&said, &["The first result."]);
    }
}

#[test]
fn no_list_says_confirmed_of_a_run_whose_check_has_failed_since() {
    let scene = Scene::new();
    scene.model.script([bash("touch a b"), text("Done.")]);
    // It runs after the pass and before the run's last commit, as a quick hand might.
    let removal = format!(
        "rm {}/*/run_000001/a",
        scene.home().join(".local/share/baton/worktrees").display()
    );
    scene.configure(&format!("teardown: {removal}"));
    let run = Run::start_with(&scene, "Go.", &["--until", "test -e a"]);
    run.completes();
    assert!(!run.path("a").exists());

    run.lk("check").run().exits(1);

    for list in ["runs", "report"] {
        assert_lacks(&scene.lk([list]).ok().says("check failed").stdout, &["confirmed"]);
    }
}

#[test]
fn work_that_no_landing_and_no_later_run_has_is_still_ready_to_land() {
    let scene = person(Scene::builder());
    let added_to = finished(&scene, "Land me.", "echo a > a");
    added_to.lk("land").ok();
    added_to.write("later", "by hand\n");
    added_to.git(&["add", "later"]);
    added_to.git(&["commit", "-qm", "Later"]);
    for (task, options) in [("2", &["--from", "main"][..]), ("3", &[])] {
        finished(&scene, "Begin.", "echo b > b");
        Run::start_with(&scene, "Go on.", &[&["--task", task], options].concat()).completes();
    }

    let report = scene.lk(["report"]).ok().stdout;

    assert_has(&report, &["lk land run_000001", "lk land run_000002", "run_000005 went on"]);
    assert_lacks(&report, &["Landed", "lk land run_000004"]);
}
